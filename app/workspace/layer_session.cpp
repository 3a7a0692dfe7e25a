#include "app/workspace/layer_session.h"

#include "app/workspace/document/model_summary.h"

namespace tracescope {

const std::shared_ptr<const LayerTable>& LayerSession::table() {
  const std::shared_ptr<const Outline>& outline = picture_.scene()->outline;
  if (counted_.lock() == outline) return table_;
  counted_ = outline;
  table_.reset();
  worker_.submit("Counting costs", [this, outline, document = picture_.document(),
                                    files = picture_.mapped_files()](const std::stop_token&) {
    MappingScope::rely_on(files);
    return [this, table = std::make_shared<const LayerTable>(summarize_model(*document, outline->facts()))] {
      table_ = table;
    };
  });
  return table_;
}

}  // namespace tracescope
