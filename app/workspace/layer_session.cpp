#include "app/workspace/layer_session.h"

#include "app/workspace/document/model_summary.h"

namespace tracescope::inline app {

const std::shared_ptr<const ModelSummary>& LayerSession::summary() {
  const std::shared_ptr<const Outline>& outline = picture_.scene()->outline;
  if (counted_.lock() == outline) return summary_;
  counted_ = outline;
  summary_.reset();
  worker_.submit("Counting costs", [this, outline, document = picture_.document(),
                                    files = picture_.mapped_files()](const std::stop_token&) {
    MappingScope::rely_on(files);
    return [this, summary = std::make_shared<const ModelSummary>(summarize_model(*document, outline->facts()))] {
      summary_ = summary;
    };
  });
  return summary_;
}

}  // namespace tracescope::inline app
