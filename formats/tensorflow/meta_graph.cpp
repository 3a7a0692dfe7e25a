#include "formats/tensorflow/meta_graph.h"

#include <algorithm>
#include <map>

#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/tensorflow/saved_functions.h"
#include "formats/trace/model_notes.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

using Tensors = std::vector<ServingSignature::Tensor>;

// The parser bounds how deeply components nest.
void add_tensor(const std::string& key, const proto::TensorInfo& info, Tensors& tensors) {
  const Shape shape = info.has_tensor_shape() ? from_proto(info.tensor_shape()) : Shape::unknown();
  if (!info.name().empty()) tensors.push_back({key, info.name(), {dtype_from_number(info.dtype()), shape}});
  if (info.has_coo_sparse()) {
    tensors.push_back({key + ".indices", info.coo_sparse().indices_tensor_name(), {DType::kInt64}});
    tensors.push_back({key + ".values", info.coo_sparse().values_tensor_name(), {dtype_from_number(info.dtype())}});
    tensors.push_back({key + ".dense_shape", info.coo_sparse().dense_shape_tensor_name(), {DType::kInt64}});
  }
  int index = 0;
  for (const auto& component : info.composite_tensor().components())
    add_tensor(key + "." + std::to_string(index++), component, tensors);
}

template <typename Map>
Tensors sorted_tensors(const Map& infos) {
  Tensors tensors;
  for (const auto& [key, info] : infos) add_tensor(key, info, tensors);
  std::ranges::sort(tensors, {}, &ServingSignature::Tensor::key);
  return tensors;
}

void add_asset(std::string_view asset_file_def, StoredGraph& graph) {
  const auto asset = parse_message<proto::AssetFileDef>(asset_file_def);
  graph.assets.emplace_back(asset.tensor_info().name(), asset.filename());
}

/// Older models list their init op and assets in collections, which count only where the newer fields are absent.
void add_from_collections(const std::map<std::string_view, std::string_view>& collections, StoredGraph& graph,
                          ModelNotes& notes) {
  const auto collection = [&](std::string_view name) {
    return parse_message<proto::CollectionDef>(collections.contains(name) ? collections.at(name) : "");
  };
  for (const char* name : {"saved_model_main_op", "legacy_init_op", "local_init_op", "table_initializer"}) {
    if (!graph.init_ops.empty()) break;
    const proto::CollectionDef ops = collection(name);
    graph.init_ops.assign(ops.node_list().value().begin(), ops.node_list().value().end());
  }
  const proto::CollectionDef trainable = collection("trainable_variables");
  for (const std::string& variable : trainable.bytes_list().value()) {
    proto::VariableDef definition;
    if (definition.ParseFromString(variable))
      notes.trainable_nodes.insert(definition.variable_name().substr(0, definition.variable_name().rfind(':')));
  }
  if (!graph.assets.empty()) return;
  const proto::CollectionDef assets = collection("saved_model_assets");
  for (const auto& packed : assets.any_list().value()) add_asset(packed.value(), graph);
}

}  // namespace

void add_meta_graph(const Bytes& meta_graph_def, GraphFile& file) {
  StoredGraph graph;
  std::string_view objects;
  std::map<std::string_view, std::string_view> collections;
  for (WireReader reader(meta_graph_def.view()); const auto field = reader.next();) {
    if (field->holds_bytes(fields::kMetaGraphGraph)) {
      graph.graph_def = meta_graph_def.slice(field->bytes);
    } else if (field->holds_bytes(proto::MetaGraphDef::kObjectGraphDefFieldNumber)) {
      objects = field->bytes;
    } else if (field->holds_bytes(proto::MetaGraphDef::kMetaInfoDefFieldNumber)) {
      const auto info = parse_message<proto::MetaGraphDef::Info>(field->bytes);
      for (const std::string& tag : info.tags()) graph.name += (graph.name.empty() ? "" : ",") + tag;
      graph.is_for_serving = std::ranges::count(info.tags(), "serve") > 0;
      if (!info.tensorflow_version().empty())
        file.properties.emplace_back("producer", "TensorFlow " + info.tensorflow_version());
      if (!graph.name.empty()) file.properties.emplace_back("tags", graph.name);
    } else if (field->holds_bytes(proto::MetaGraphDef::kSaverDefFieldNumber)) {
      const auto saver = parse_message<proto::MetaGraphDef::Saver>(field->bytes);
      graph.restore_op = saver.restore_op_name();
      graph.restore_filename = saver.filename_tensor_name();
    } else if (field->holds_bytes(proto::MetaGraphDef::kCollectionDefFieldNumber)) {
      const fields::MapEntry entry(field->bytes);
      collections[entry.key] = entry.value;
    } else if (field->holds_bytes(proto::MetaGraphDef::kAssetFileDefFieldNumber)) {
      add_asset(field->bytes, graph);
    } else if (field->holds_bytes(proto::MetaGraphDef::kSignatureDefFieldNumber)) {
      const fields::MapEntry entry(field->bytes);
      const auto signature = parse_message<proto::SignatureDef>(entry.value);
      // This names the op to run when loading, and is no way to call the model.
      if (entry.key == "__saved_model_init_op") {
        for (const auto& [key, output] : signature.outputs()) graph.init_ops.push_back(output.name());
        continue;
      }
      graph.signatures.push_back(
          {std::string(entry.key), sorted_tensors(signature.inputs()), sorted_tensors(signature.outputs())});
    }
  }
  if (graph.graph_def.empty()) return;
  const auto notes = std::make_shared<ModelNotes>();
  graph.notes = notes;
  add_from_collections(collections, graph, *notes);
  if (!graph.restore_op.empty()) {
    notes->loading_ops = graph.init_ops;
    notes->loading_ops.push_back(graph.restore_op);
  }
  std::ranges::sort(graph.signatures, {}, &ServingSignature::name);
  if (!objects.empty()) add_saved_functions(objects, graph.graph_def, file, *notes);
  file.graphs.push_back(std::move(graph));
}

void add_saved_model(const Bytes& saved_model, GraphFile& file) {
  for (WireReader reader(saved_model.view()); const auto field = reader.next();) {
    if (field->holds_integer(proto::SavedModel::kSavedModelSchemaVersionFieldNumber))
      file.properties.emplace_back("format version", std::to_string(field->integer));
    if (field->holds_bytes(fields::kSavedModelMetaGraph)) add_meta_graph(saved_model.slice(field->bytes), file);
  }
}

}  // namespace tracescope::inline formats
