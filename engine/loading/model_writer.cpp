#include "engine/loading/model_writer.h"

#include <unordered_map>

#include "engine/autodiff/tape.h"
#include "engine/core/runtime.h"
#include "engine/ops.h"
#include "engine/tracing/call.h"
#include "engine/tracing/graph_export.h"
#include "formats/checkpoint/checkpoint_writer.h"
#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

class ServingGraph {
 public:
  explicit ServingGraph(const ModelParts& parts) : parts_(parts) {}

  void describe(proto::MetaGraphDef& message) {
    const GraphGuard building(graph_);
    const TapePause unrecorded;
    add_values();
    for (const ModelParts::Signature& signature : parts_.signatures)
      add_signature(signature, (*message.mutable_signature_def())[signature.name]);
    add_saver(*message.mutable_saver_def());
    for (const auto& body : parts_.functions) graph_->add_function(body);
    parse_into(*message.mutable_graph_def(), to_graph_def(*graph_, Annotations::kSaved));
  }

 private:
  /// The constants come first, so that they get the very names that the object graph has for them.
  void add_values() {
    for (const auto& [tensor, name] : parts_.values) {
      if (!is_variable_handle(tensor.value()))
        stand_ins_[tensor.id()] = constant(tensor.value(), DType::kInvalid, {}, name);
    }
    for (const auto& [tensor, key] : parts_.values) {
      if (!is_variable_handle(tensor.value())) continue;
      const VariableState& variable = state_of(tensor.value());
      const NameScope scope(is_valid_op_name(variable.name, {}) && !variable.name.ends_with('/') ? variable.name : "",
                            "Variable");
      const Attrs attrs = Attrs()
                              .set("dtype", variable.type.dtype)
                              .set("shape", variable.type.shape)
                              .set("shared_name", current_name_scope());
      handles_[key] = stand_ins_[tensor.id()] = op("VarHandleOp", {}, attrs, scope.name());
    }
  }

  static void describe_tensor(const Tensor& tensor, proto::TensorInfo& message) {
    message.set_name(tensor.name());
    message.set_dtype(to_proto(tensor.dtype()));
    to_proto(tensor.shape(), *message.mutable_tensor_shape());
  }

  void add_signature(const ModelParts::Signature& signature, proto::SignatureDef& message) {
    const OpGraph& body = *signature.body;
    Tensors inputs;
    for (size_t index = 0; index < body.parameters.size(); ++index) {
      const TensorType& type = body.info({body.parameters[index], 0}).type;
      const std::string name = signature.name + "_" + signature.inputs.at(index);
      inputs.push_back(placeholder(type.dtype, type.shape, is_valid_op_name(name, {}) ? name : ""));
      describe_tensor(inputs.back(), (*message.mutable_inputs())[signature.inputs[index]]);
    }
    for (const Capture& capture : body.captures()) inputs.push_back(stand_ins_.at(capture.outer().id()));
    for (size_t index = 0; const Tensor& output : call_body(signature.body, inputs))
      describe_tensor(output, (*message.mutable_outputs())[signature.outputs.at(index++)]);
    message.set_method_name("tensorflow/serving/predict");
  }

  /// The engine has no kernel for it, so `apply_op` would refuse it.
  NodeId add_save_op(const Tensors& inputs, std::vector<DType> dtypes) {
    OpNode node{graph_->unique_name("SaveV2"), "SaveV2"};
    for (const Tensor& input : inputs) node.inputs.push_back(input.endpoint());
    node.attrs.set("dtypes", std::move(dtypes));
    return graph_->append(std::move(node));
  }

  void add_saver(proto::MetaGraphDef::Saver& message) {
    const Tensor path = placeholder(DType::kString, {}, "saver_filename");
    const NameScope scope("save");
    std::vector<std::string> keys;
    std::vector<DType> dtypes;
    Tensors values;
    for (const auto& [key, value] : parts_.checkpoint) {
      keys.push_back(key);
      dtypes.push_back(value.dtype());
      values.push_back(handles_.contains(key)
                           ? op("ReadVariableOp", {handles_[key]}, Attrs().set("dtype", value.dtype()))
                           : constant(value));
    }
    Tensors inputs = {path, constant(Array::of(keys)), constant(Array(DType::kString, {std::ssize(keys)}))};
    const Tensors restored =
        apply_op("RestoreV2", {inputs[0], inputs[1], inputs[2]}, Attrs().set("dtypes", dtypes)).outputs;
    std::vector<NodeId> assignments;
    for (size_t index = 0; index < keys.size(); ++index) {
      if (handles_.contains(keys[index]))
        assignments.push_back(apply_op("AssignVariableOp", {handles_[keys[index]], restored[index]}).node);
    }
    OpNode& restore_all = graph_->mutable_node(apply_op("NoOp", {}, {}, "restore_all").node);
    restore_all.control_inputs = assignments;
    inputs.insert(inputs.end(), values.begin(), values.end());
    const ControlDependencies after_saving({add_save_op(inputs, dtypes)});
    message.set_filename_tensor_name(path.name());
    message.set_save_tensor_name(op("Identity", {path}).name());
    message.set_restore_op_name(restore_all.name);
    message.set_version(proto::MetaGraphDef::Saver::V2);
  }

  const ModelParts& parts_;
  std::shared_ptr<OpGraph> graph_ = std::make_shared<OpGraph>();
  std::unordered_map<uint64_t, Tensor> stand_ins_;  ///< By the id of the eager tensor.
  std::map<std::string, Tensor> handles_;           ///< By key.
};

}  // namespace

void write_saved_model(const std::filesystem::path& folder, const ModelParts& parts) {
  proto::SavedModel model;
  model.set_saved_model_schema_version(1);
  proto::MetaGraphDef& message = *model.add_meta_graphs();
  message.mutable_meta_info_def()->add_tags("serve");
  ServingGraph(parts).describe(message);
  parse_into(*message.mutable_object_graph_def(), parts.object_graph);
  std::vector<FileContent> files = checkpoint_files(folder / "variables/variables", parts.checkpoint);
  files.push_back({folder / "saved_model.pb", serialize(model)});

  for (const char* part : {"variables", "assets"}) {
    std::error_code problem;
    std::filesystem::create_directories(folder / part, problem);
    if (problem) throw FileError((folder / part).string(), problem.message());
  }
  write_together(files);
  // One that TensorFlow left here identifies the earlier model.
  std::error_code ignored;
  std::filesystem::remove(folder / "fingerprint.pb", ignored);
}

}  // namespace tracescope::inline engine
