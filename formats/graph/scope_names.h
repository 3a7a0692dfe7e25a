#pragma once

// Reading TensorFlow's names. Each result points into its argument.

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace tracescope::inline formats {

/// TensorFlow makes a name that is taken unique with a counter: "dense_12_1" becomes "dense_12", and "dense" stays.
inline std::string_view without_last_counter(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  const bool has_counter = last != std::string_view::npos && last > 0 && last + 1 < name.size() && name[last] == '_';
  return has_counter ? name.substr(0, last) : name;
}

/// "a/b" of "a/b/c"; empty for a name without a scope.
inline std::string_view scope_part(std::string_view name) {
  const size_t slash = name.rfind('/');
  return name.substr(0, slash == std::string_view::npos ? 0 : slash);
}

/// "c" of "a/b/c".
inline std::string_view leaf_part(std::string_view name) { return name.substr(name.rfind('/') + 1); }

/// Removes and returns "a" from "a/b/c".
inline std::string_view take_component(std::string_view& name) {
  const std::string_view first = name.substr(0, name.find('/'));
  name.remove_prefix(std::min(first.size() + 1, name.size()));
  return first;
}

/// "__inference_step_1234" becomes "step".
inline std::string_view readable_function_name(std::string_view name) {
  constexpr std::string_view kPrefix = "__inference_";
  const size_t last = name.find_last_not_of("0123456789");
  if (!name.starts_with(kPrefix) || last <= kPrefix.size() || name[last] != '_') return name;
  return name.substr(kPrefix.size(), last - kPrefix.size());
}

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

inline bool mentions_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

}  // namespace tracescope::inline formats
