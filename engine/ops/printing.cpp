// `tf.print`.

#include "engine/core/runtime.h"
#include "engine/kernels/printed_text.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

struct PrintCount {
  static constexpr std::string_view kKind = "a count of printed lines";
  int64_t lines = 0;
};

Arrays format_kernel(const KernelContext& context) {
  std::string_view rest = context.attrs.get<std::string>("template");
  const auto& placeholder = context.attrs.get<std::string>("placeholder");
  std::string text;
  for (const Array& value : values_to_print(context, 0, "T")) {
    const size_t position = rest.find(placeholder);
    require(position != std::string_view::npos, "the template has fewer placeholders than there are values");
    text += rest.substr(0, position);
    text += text_of_ends(value, context.attrs.get<int64_t>("summarize"));
    rest.remove_prefix(position + placeholder.size());
  }
  require(placeholder.empty() || rest.find(placeholder) == std::string_view::npos,
          "the template has more placeholders than there are values");
  return {Array::scalar(text + std::string(rest))};
}

Arrays print_kernel(const KernelContext& context) {
  require(context.inputs[0].rank() == 0, "the text must be a scalar");
  // A stream may name a file. Running a graph never opens one, so all but stdout goes to stderr.
  const bool to_stderr = context.attrs.get<std::string>("output_stream") != "stdout";
  if (context.runtime.print) {
    context.runtime.print(context.inputs[0].elements<std::string>()[0] + context.attrs.get<std::string>("end"),
                          to_stderr);
  }
  return {};
}

/// Counts this run of the node, and says whether it is among its `first_n`.
bool takes_turn_to_print(const KernelContext& context) {
  const int64_t most = context.attrs.get<int64_t>("first_n");
  if (most < 0) return true;
  Array& count = context.runtime.named_resources[fmt::format("lines printed by node {}", context.node_id)];
  if (!count.has_value()) count = context.runtime.add_resource(PrintCount());
  return state_as<PrintCount>(count).lines++ < most;
}

Arrays print_in_passing_kernel(const KernelContext& context) {
  if (!takes_turn_to_print(context)) return {context.inputs[0]};
  std::string text = context.attrs.get<std::string>("message");
  for (const Array& value : values_to_print(context, 1, "U"))
    text += "[" + text_of_start(value, context.attrs.get<int64_t>("summarize")) + "]";
  if (context.runtime.print) context.runtime.print(text + "\n", true);
  return {context.inputs[0]};
}

}  // namespace

void register_printing_ops(OpRegistry& ops) {
  ops["Print"] = {same_as_first_input, print_in_passing_kernel};
  ops["StringFormat"] = {scalar_output, format_kernel};
  ops["PrintV2"] = {no_outputs, print_kernel};
}

OpResult print(const std::string& format, const std::vector<Operand>& values, const PrintOptions& options, Name name) {
  Operand text;
  if (format == options.placeholder && values.size() == 1 && values[0].fixed_dtype() == DType::kString &&
      values[0].shape().rank() == 0) {
    text = values[0];
  } else {
    text =
        op("StringFormat", {Operand::list(values)},
           Attrs().set("template", format).set("placeholder", options.placeholder).set("summarize", options.summarize),
           name.empty() ? "" : std::string(name) + "_format");
  }
  return apply_op(
      "PrintV2", {text},
      Attrs().set("output_stream", std::string(options.to_stderr ? "stderr" : "stdout")).set("end", options.end), name);
}

}  // namespace tracescope::inline engine
