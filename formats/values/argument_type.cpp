#include "formats/values/argument_type.h"

#include <fmt/format.h>

#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

constexpr size_t kChildrenShown = 8;
constexpr size_t kValueWidth = 60;

std::string children_text(const ArgumentType& type, std::string_view after_name) {
  std::string text;
  for (size_t index = 0; index < std::min(type.children.size(), kChildrenShown); ++index) {
    const ArgumentType& child = type.children[index];
    if (index > 0) text += ", ";
    if (!after_name.empty()) text += printable(child.name) + std::string(after_name);
    text += child.to_string();
  }
  if (type.children.size() > kChildrenShown) text += fmt::format(", … {} in all", type.children.size());
  return text;
}

}  // namespace

std::string ArgumentType::child_path(const std::string& path, size_t index) const {
  const std::string key = kind == Kind::kSequence ? std::to_string(index) : children[index].name;
  return kind == Kind::kRecord ? path + "." + key : path + "[" + key + "]";
}

std::string ArgumentType::to_string() const {
  switch (kind) {
    case Kind::kTensor: return tensor.to_string();
    case Kind::kVariable: return "Variable " + tensor.to_string();
    case Kind::kMapping: return "{" + children_text(*this, ": ") + "}";
    case Kind::kRecord: return printable(text) + "(" + children_text(*this, "=") + ")";
    case Kind::kSequence:
      if (text == "tuple") return "(" + children_text(*this, "") + (children.size() == 1 ? ",)" : ")");
      return "[" + children_text(*this, "") + "]";
    default: return shortened(printable(text), kValueWidth);
  }
}

std::string to_string(const Signature& signature) {
  std::string text;
  for (const ArgumentType& parameter : signature) {
    const bool is_python = !parameter.is_container() && !parameter.is_graph_input();
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ", ", printable(parameter.name), is_python ? "=" : ": ",
                        parameter.to_string());
  }
  return text;
}

}  // namespace tracescope::inline formats
