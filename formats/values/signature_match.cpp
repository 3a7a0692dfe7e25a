#include "formats/values/signature_match.h"

#include <algorithm>
#include <set>

namespace tracescope::inline formats {
namespace {

using Kind = ArgumentType::Kind;

void append_key(std::string& key, const std::vector<ArgumentType>& types) {
  const auto append_number = [&key](int64_t number) {
    key.append(reinterpret_cast<const char*>(&number), sizeof(number));
  };
  append_number(std::ssize(types));
  for (const ArgumentType& type : types) {
    key += static_cast<char>(type.kind);
    for (const std::string* text : {&type.name, &type.identity}) {
      append_number(std::ssize(*text));
      key += *text;
    }
    if (type.is_container()) append_key(key, type.children);
    if (!type.is_graph_input()) continue;
    key += static_cast<char>(type.tensor.dtype);
    append_number(type.tensor.shape.rank());
    for (const int64_t dim : type.tensor.shape.dims()) append_number(dim);
  }
}

bool same_but_for_shapes(const ArgumentType& first, const ArgumentType& second) {
  return first.kind == second.kind && first.name == second.name && first.identity == second.identity &&
         first.tensor.dtype == second.tensor.dtype;
}

void collect_inputs(const std::vector<ArgumentType>& types, std::set<std::string_view>& variables,
                    std::vector<const ArgumentType*>& inputs) {
  for (const ArgumentType& type : types) {
    if (type.kind == Kind::kTensor || (type.kind == Kind::kVariable && variables.insert(type.identity).second)) {
      inputs.push_back(&type);
    }
    if (type.handle_dtype() != DType::kInvalid) {
      inputs.push_back(&type);
    } else {
      collect_inputs(type.children, variables, inputs);
    }
  }
}

}  // namespace

std::string signature_key(const Signature& signature) {
  std::string key;
  key.reserve(128);
  append_key(key, signature);
  return key;
}

bool accepts(const ArgumentType& general, const ArgumentType& specific) {
  return same_but_for_shapes(general, specific) && general.tensor.shape.accepts(specific.tensor.shape) &&
         accepts(general.children, specific.children);
}

bool accepts(const Signature& general, const Signature& specific) {
  return std::ranges::equal(general, specific,
                            [](const auto& ours, const auto& theirs) { return accepts(ours, theirs); });
}

std::optional<Signature> relaxed(const Signature& first, const Signature& second) {
  if (!std::ranges::equal(first, second, same_but_for_shapes)) return std::nullopt;
  Signature result;
  for (size_t index = 0; index < first.size(); ++index) {
    auto children = relaxed(first[index].children, second[index].children);
    if (!children) return std::nullopt;
    ArgumentType& type = result.emplace_back(first[index]);
    type.children = std::move(*children);
    type.tensor.shape = type.tensor.shape.relaxed_with(second[index].tensor.shape);
  }
  return result;
}

std::vector<const ArgumentType*> graph_inputs(const Signature& signature) {
  std::set<std::string_view> variables;
  std::vector<const ArgumentType*> inputs;
  collect_inputs(signature, variables, inputs);
  return inputs;
}

}  // namespace tracescope::inline formats
