#include "app/cli/info_commands.h"

#include "app/cli/commands.h"
#include "app/cli/reports.h"

namespace tracescope {

int run_info(const std::filesystem::path& path, const std::string& graph, bool as_json) {
  return with_document(path,
                       [&](const DocumentPointer& document) { return print(info_report(*document, graph, as_json)); });
}

int run_ops(const std::filesystem::path& path, const ViewRequest& request, bool inside, bool as_json) {
  return with_document(path, [&](const DocumentPointer& document) {
    const auto flat = flat_graph_of(document->graphs[document->find_listed_graph(request.graph)], true,
                                    request.presentation.input_shapes);
    print(ops_report(*flat, inside, as_json));
    return report_shape_failure(*flat);
  });
}

}  // namespace tracescope
