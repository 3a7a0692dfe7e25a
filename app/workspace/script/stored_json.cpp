#include "app/workspace/script/stored_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <optional>

#include "formats/graph/proto_text.h"
#include "formats/system/error.h"
#include "formats/system/file_locks.h"

namespace tracescope::inline app {
namespace {

// Writing JSON recurses, so what is read must not nest without limit.
constexpr int kDeepestJson = 16;

/// Takes the next bracket, string or word. Commas, colons and comments are passed over. Empty at the end.
std::string_view take_json_token(std::string_view& text) {
  const auto drop_until = [&](size_t end) { text.remove_prefix(std::min(end, text.size())); };
  constexpr std::string_view kBetween = " \t\r\n,:";
  drop_until(text.find_first_not_of(kBetween));
  while (text.starts_with("//") || text.starts_with('#')) {
    drop_until(text.find('\n'));
    drop_until(text.find_first_not_of(kBetween));
  }
  size_t end = 1;
  if (text.starts_with('"')) {
    while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else {
    end = std::max<size_t>(text.find_first_of(" \t\r\n,:\"[]{}"), 1);
  }
  const std::string_view token = text.substr(0, end);
  drop_until(end);
  return token;
}

/// The value that starts with `token`. It needs no comma to be right and no bracket to be closed, and a word that is no
/// JSON reads as null.
nlohmann::json salvage_json(std::string_view token, std::string_view& text, int depth) {
  if (token != "{" && token != "[") {
    nlohmann::json value = nlohmann::json::parse(token, nullptr, false);
    return value.is_discarded() ? nlohmann::json() : value;
  }
  nlohmann::json container = token == "{" ? nlohmann::json::object() : nlohmann::json::array();
  std::optional<std::string> key;
  while (depth < kDeepestJson) {
    token = take_json_token(text);
    if (token.empty() || token == "}" || token == "]") break;
    nlohmann::json value = salvage_json(token, text, depth + 1);
    if (container.is_array()) {
      container.push_back(std::move(value));
    } else if (key) {
      container[*key] = std::move(value);
      key.reset();
    } else if (value.is_string()) {
      key = value.get<std::string>();
    }
  }
  return container;
}

/// Not an object if the text is damaged.
nlohmann::json parse_strictly(std::string_view text) {
  const auto is_shallow = [](int depth, auto /*event*/, const auto& /*value*/) { return depth < kDeepestJson; };
  return nlohmann::json::parse(text, is_shallow, false);
}

nlohmann::json parse_leniently(std::string_view bytes) {
  if (nlohmann::json whole = parse_strictly(bytes); whole.is_object()) return whole;
  const std::string decoded = decode_text(bytes).value_or(std::string(bytes));
  const size_t start = decoded.find('{');
  std::string_view text = start == std::string::npos ? "" : std::string_view(decoded).substr(start + 1);
  return salvage_json("{", text, 0);
}

}  // namespace

nlohmann::json read_stored_json(const std::filesystem::path& path) {
  try {
    return parse_leniently(read_file(path).view());
  } catch (const FileError&) {
    // Saving meets the same obstacle, and reports it.
    return nlohmann::json::object();
  }
}

void change_stored_json(const std::filesystem::path& path, const std::function<void(nlohmann::json&)>& change) {
  std::error_code reported_by_write;
  std::filesystem::create_directories(path.parent_path(), reported_by_write);
  const FolderLock lock(path.parent_path());
  const Bytes content = std::filesystem::exists(path, reported_by_write) ? read_file(path) : Bytes();
  if (!content.empty() && !parse_strictly(content.view()).is_object()) {
    std::string copy = path.string() + ".damaged";
    for (int number = 2; std::filesystem::exists(copy, reported_by_write); ++number)
      copy = fmt::format("{}.{}.damaged", path.string(), number);
    write_file(copy, content.view());
  }
  nlohmann::json stored = parse_leniently(content.view());
  change(stored);
  write_file(path, stored.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

void merge_changes(nlohmann::json& stored, const nlohmann::json& earlier, const nlohmann::json& now) {
  if (!stored.is_object()) stored = nlohmann::json::object();
  for (const auto& [key, value] : now.items()) {
    if (!stored.contains(key) || earlier.value(key, nlohmann::json()) != value) stored[key] = value;
  }
}

}  // namespace tracescope::inline app
