#include "engine/findings/covering_signature.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "engine/findings/retrace_causes.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

using Kind = ArgumentType::Kind;

void add_sightings(const ArgumentType& type, const std::string& path, std::map<std::string, Sightings>& by_path) {
  by_path[printable(path)].push_back(&type);
  if (is_long_list_of_values(type)) return;
  for (size_t index = 0; index < type.children.size(); ++index)
    add_sightings(type.children[index], type.child_path(path, index), by_path);
}

/// What `tf.constant` makes of the Python value with this repr.
DType dtype_of_value(std::string_view text) {
  if (text == "True" || text == "False") return DType::kBool;
  if (text.ends_with('\'') || text.ends_with('"')) return DType::kString;
  const char* const end = text.data() + text.size();
  int32_t small = 0;
  const auto as_integer = std::from_chars(text.data(), end, small);
  if (!text.empty() && as_integer.ptr == end) return as_integer.ec == std::errc() ? DType::kInt32 : DType::kInt64;
  double number = 0;
  return !text.empty() && std::from_chars(text.data(), end, number).ptr == end ? DType::kFloat32 : DType::kInvalid;
}

bool is_fractional(DType dtype) { return dtype_name(dtype).find("float") != std::string_view::npos; }

bool have_one_structure(const Sightings& sightings) {
  const ArgumentType& first = *sightings[0];
  return std::ranges::all_of(sightings, [&](const ArgumentType* type) {
    return type->kind == first.kind && type->identity == first.identity &&
           std::ranges::equal(type->children, first.children, {}, &ArgumentType::name, &ArgumentType::name);
  });
}

class SignatureWriter {
 public:
  explicit SignatureWriter(const std::map<std::string, DType>& dtypes) : dtypes_(dtypes) {}

  std::string write(const Sightings& sightings, const std::string& path) {
    const ArgumentType& first = *sightings[0];
    const bool is_alike = have_one_structure(sightings);
    if (is_alike && first.identity.starts_with("composite ")) return composite(sightings, path);
    if (is_alike && first.is_container() && !is_long_list_of_values(first)) return container(sightings, path);
    TensorType type = covering_type(sightings);
    if (const auto chosen = dtypes_.find(printable(path)); chosen != dtypes_.end()) type.dtype = chosen->second;
    // A flag, or a value that never changes, most likely steers Python code.
    const bool is_setting = first.kind == Kind::kValue && (is_alike || type.dtype == DType::kBool);
    const bool has_variable = std::ranges::count(sightings, Kind::kVariable, &ArgumentType::kind) > 0;
    if (obstacle.empty() && (is_setting || has_variable || type.dtype == DType::kInvalid)) obstacle = printable(path);
    return spec_code(type);
  }

  std::string obstacle;

 private:
  static Sightings children_at(const Sightings& sightings, size_t index) {
    Sightings children;
    for (const ArgumentType* type : sightings) children.push_back(&type->children[index]);
    return children;
  }

  /// A value that is part of a type is written as it is, and must not vary.
  std::string part(const Sightings& sightings, const std::string& path) {
    if (sightings[0]->kind != Kind::kValue) return write(sightings, path);
    if (obstacle.empty() && (!have_one_structure(sightings) || sightings[0]->identity.starts_with("enum ")))
      obstacle = printable(path);
    return printable(sightings[0]->text);
  }

  std::string composite(const Sightings& sightings, const std::string& path) {
    const ArgumentType& first = *sightings[0];
    std::string inside;
    for (size_t index = 0; index < first.children.size(); ++index)
      inside += (index > 0 ? ", " : "") + part(children_at(sightings, index), first.child_path(path, index));
    constexpr std::string_view kPlain = "tf.TensorSpec(";
    if ((first.text == "RaggedTensor" || first.text == "SparseTensor") && inside.starts_with(kPlain)) {
      inside.erase(inside.find(')'), 1);
      return fmt::format("tf.{}Spec({})", first.text, inside.substr(kPlain.size()));
    }
    if (first.text == "Dataset" || first.text == "Iterator")
      return fmt::format("tf.data.{}Spec({})", first.text, inside);
    // TensorFlow has no public spec for the others.
    obstacle = printable(path);
    return "";
  }

  std::string container(const Sightings& sightings, const std::string& path) {
    const ArgumentType& first = *sightings[0];
    const bool is_extension = first.identity.starts_with("extension ");
    std::vector<std::string> parts;
    for (size_t index = 0; index < first.children.size(); ++index) {
      const Sightings children = children_at(sightings, index);
      const std::string inner = first.child_path(path, index);
      const char* const joint = first.kind == Kind::kMapping ? ": " : (first.kind == Kind::kRecord ? "=" : "");
      parts.push_back(printable(first.children[index].name) + joint +
                      (is_extension ? part(children, inner) : write(children, inner)));
    }
    const std::string inside = fmt::to_string(fmt::join(parts, ", "));
    if (first.kind == Kind::kMapping) return "{" + inside + "}";
    if (first.kind == Kind::kRecord) return printable(first.text) + (is_extension ? ".Spec(" : "(") + inside + ")";
    return first.text == "tuple" ? "(" + inside + (parts.size() == 1 ? ",)" : ")") : "[" + inside + "]";
  }

  const std::map<std::string, DType>& dtypes_;
};

}  // namespace

std::map<std::string, Sightings> sightings_by_path(std::span<const Signature* const> signatures) {
  std::map<std::string, Sightings> by_path;
  for (const Signature* signature : signatures) {
    for (const ArgumentType& parameter : *signature) add_sightings(parameter, parameter.name, by_path);
  }
  return by_path;
}

DType common_dtype(const Sightings& sightings) {
  DType of_tensors = DType::kInvalid;
  DType of_values = DType::kInvalid;
  int text_count = 0;
  for (const ArgumentType* type : sightings) {
    const bool is_tensor = type->is_graph_input();
    const DType dtype = type->kind == Kind::kValue ? dtype_of_value(type->text) : type->tensor.dtype;
    if (dtype == DType::kInvalid) return dtype;
    text_count += dtype == DType::kString ? 1 : 0;
    // The first dtype stays, unless that would cut off fractions or a Python integer's high bits.
    DType& chosen = is_tensor ? of_tensors : of_values;
    const bool is_wider = !is_fractional(chosen) && (is_fractional(dtype) || (!is_tensor && dtype == DType::kInt64));
    if (chosen == DType::kInvalid || is_wider) chosen = dtype;
  }
  if (text_count > 0 && text_count < std::ssize(sightings)) return DType::kInvalid;
  return of_tensors == DType::kInvalid || (is_fractional(of_values) && !is_fractional(of_tensors)) ? of_values
                                                                                                   : of_tensors;
}

TensorType covering_type(const Sightings& sightings) {
  Sightings leaves;
  std::optional<Shape> covering;
  for (const ArgumentType* type : sightings) {
    Shape shape = type->is_graph_input() ? type->tensor.shape : Shape();
    if (type->kind == Kind::kSequence) {
      if (type->children.empty()) continue;
      const Shape row = type->children[0].is_graph_input() ? type->children[0].tensor.shape : Shape();
      for (const ArgumentType& child : type->children) {
        if (!row.has_rank() || (child.is_graph_input() ? child.tensor.shape : Shape()) != row) return {};
        leaves.push_back(&child);
      }
      Dims dims = row.dims();
      dims.insert(dims.begin(), std::ssize(type->children));
      shape = dims;
    } else {
      leaves.push_back(type);
    }
    covering = covering ? covering->relaxed_with(shape) : shape;
  }
  return {common_dtype(leaves), covering.value_or(Shape::unknown())};
}

std::string spec_code(const TensorType& type) {
  std::vector<std::string> dims;
  for (const int64_t dim : type.shape.dims()) dims.push_back(dim == kNone ? "None" : std::to_string(dim));
  return fmt::format("tf.TensorSpec({}, tf.{})",
                     type.shape.has_rank() ? fmt::format("[{}]", fmt::join(dims, ", ")) : "None",
                     dtype_name(type.dtype));
}

CoveringSignature covering_signature(std::span<const Signature* const> signatures,
                                     const std::map<std::string, DType>& dtypes) {
  SignatureWriter writer(dtypes);
  std::vector<std::string> parts;
  const Signature& first = *signatures[0];
  for (const Signature* signature : signatures) {
    if (!std::ranges::equal(*signature, first, {}, &ArgumentType::name, &ArgumentType::name))
      return {"", "a varying number of arguments"};
  }
  for (size_t index = 0; index < first.size(); ++index) {
    if (first[index].name == "self" && first[index].kind == Kind::kObject) continue;
    Sightings sightings;
    for (const Signature* signature : signatures) sightings.push_back(&(*signature)[index]);
    parts.push_back(writer.write(sightings, first[index].name));
  }
  return {writer.obstacle.empty() ? fmt::format("[{}]", fmt::join(parts, ", ")) : "", writer.obstacle};
}

}  // namespace tracescope::inline engine
