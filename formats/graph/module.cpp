#include "formats/graph/module.h"

#include <fmt/format.h>

#include "formats/graph/graph_indexer.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {

Module::Module(Bytes graph_def) : bytes_(std::move(graph_def)) {
  std::vector<std::string_view> nodes;
  std::vector<StoredFunction> functions;
  int64_t node_count = 0;
  int32_t producer = 0;
  const auto count = [&node_count](int64_t more) {
    node_count += more;
    if (node_count > kMaxNodes) throw FormatError(fmt::format("it has more than {} ops", with_commas(kMaxNodes)));
  };
  for (WireReader reader(bytes_.view()); const auto field = reader.next();) {
    if (field->holds_bytes(fields::kGraphNode)) {
      nodes.push_back(field->bytes);
      count(1);
    }
    if (field->holds_bytes(fields::kGraphVersions)) {
      for (WireReader versions(field->bytes); const auto version = versions.next();) {
        if (version->holds_integer(fields::kVersionsProducer)) producer = static_cast<int32_t>(version->integer);
      }
    }
    if (!field->holds_bytes(fields::kGraphLibrary)) continue;
    for (WireReader library(field->bytes); const auto entry = library.next();) {
      if (!entry->holds_bytes(fields::kLibraryFunction)) continue;
      functions.emplace_back(bytes_.slice(entry->bytes));
      count(std::ssize(functions.back().nodes) + 1);
    }
  }

  dialect_ = dialect_of_producer(producer);
  GraphIndexer indexer(bytes_, functions);
  main_ = indexer.index_top_level(nodes, producer);
  library_->functions.reserve(functions.size());
  for (const StoredFunction& function : functions) {
    library_->indices.emplace(function.name, library_->functions.size());
    library_->functions.push_back(indexer.index_function(function, dialect_));
  }
  warnings_ = indexer.take_warnings();
}

const Graph* Module::find_function(std::string_view name) const {
  const auto found = library_->indices.find(name);
  return found != library_->indices.end() ? &library_->functions[found->second] : nullptr;
}

bool wraps_one_op(std::string_view graph_def) {
  int64_t count = 0;
  for (WireReader reader(graph_def); const auto field = reader.next();) {
    if (!field->holds_bytes(fields::kGraphNode)) continue;
    const std::string_view op = field_at(field->bytes, {fields::kNodeOp});
    if (!op_traits(op).is_boundary) ++count;
  }
  return count == 1;
}

int64_t count_nodes(std::string_view graph_def) {
  int64_t count = 0;
  for (WireReader reader(graph_def); const auto field = reader.next();) {
    if (field->holds_bytes(fields::kGraphNode)) ++count;
  }
  return count;
}

}  // namespace tracescope::inline formats
