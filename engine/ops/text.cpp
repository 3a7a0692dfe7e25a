// Splitting, matching and rewriting text.

#include "formats/system/text.h"

#include <re2/re2.h>

#include "engine/kernels/rules.h"
#include "engine/kernels/text/number_text.h"
#include "engine/kernels/text/row_splits.h"
#include "engine/kernels/text/unicode.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// The pattern and the rewrite are scalar inputs, or attributes in the static forms of the ops.
ValueInfos regex_shape(const ShapeContext& context) {
  for (size_t input = 1; input < context.size(); ++input) context.with_rank(input, 0);
  return {context.shape(0)};
}

const std::string& regex_argument(const KernelContext& context, size_t input, std::string_view name) {
  return input < context.inputs.size() ? context.inputs[input].elements<std::string>()[0]
                                       : context.attrs.get<std::string>(name);
}

std::unique_ptr<RE2> compiled_pattern(const KernelContext& context) {
  auto pattern = std::make_unique<RE2>(regex_argument(context, 1, "pattern"), RE2::Quiet);
  require(pattern->ok(), "the pattern is not valid: {}", printable(pattern->error()));
  return pattern;
}

Arrays regex_match_kernel(const KernelContext& context) {
  const auto pattern = compiled_pattern(context);
  Array result = context.allocate_unset();
  std::ranges::transform(context.inputs[0].elements<std::string>(), result.elements<bool>().begin(),
                         [&](const std::string& text) { return RE2::FullMatch(text, *pattern); });
  return {result};
}

Arrays regex_replace_kernel(const KernelContext& context) {
  const auto pattern = compiled_pattern(context);
  const std::string& rewrite = regex_argument(context, 2, "rewrite");
  const bool replaces_all = context.attrs.get<bool>("replace_global");
  Array result = copied(context.inputs[0]);
  for (std::string& text : result.elements<std::string>()) {
    if (replaces_all) {
      RE2::GlobalReplace(&text, *pattern, rewrite);
    } else {
      RE2::Replace(&text, *pattern, rewrite);
    }
  }
  return {result};
}

ValueInfos string_split_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  context.with_rank(1, 0);
  return sparse_triple_shapes(2);
}

using TextPieces = std::vector<std::string>;

/// `cut(text, separator, pieces)` adds the pieces of one string.
template <typename Cut>
Arrays split_into_rows(const KernelContext& context, Cut cut) {
  TextPieces pieces;
  Dims splits = {0};
  for (const std::string& text : context.inputs[0].elements<std::string>()) {
    cut(text, context.inputs[1].elements<std::string>()[0], pieces);
    splits.push_back(std::ssize(pieces));
  }
  return rows_as_sparse(Array::of(pieces), splits);
}

/// Each byte of the delimiter separates. Without any, each byte of the text is a piece.
Arrays split_at_bytes_kernel(const KernelContext& context) {
  const bool skips_empty = context.attrs.get<bool>("skip_empty");
  return split_into_rows(context, [&](std::string_view text, std::string_view delimiters, TextPieces& pieces) {
    if (delimiters.empty() || text.empty()) {
      for (const char byte : text) pieces.emplace_back(1, byte);
      return;
    }
    for (size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
      end = std::min(text.find_first_of(delimiters, begin), text.size());
      if (end > begin || !skips_empty) pieces.emplace_back(text.substr(begin, end - begin));
    }
  });
}

void split_at_spaces(std::string_view text, int64_t most_cuts, TextPieces& pieces) {
  const auto skip_spaces = [&] { text.remove_prefix(std::min(text.find_first_not_of(kAsciiSpaces), text.size())); };
  skip_spaces();
  for (int64_t cuts = 1; !text.empty(); ++cuts) {
    text.remove_prefix(pieces.emplace_back(text.substr(0, text.find_first_of(kAsciiSpaces))).size());
    skip_spaces();
    // Unlike Python, TensorFlow adds the rest even if it is empty.
    if (cuts == most_cuts) return void(pieces.emplace_back(text));
  }
}

Arrays split_at_separator_kernel(const KernelContext& context) {
  const int64_t most_cuts = context.attrs.get<int64_t>("maxsplit");
  return split_into_rows(context, [&](std::string_view text, std::string_view separator, TextPieces& pieces) {
    if (separator.empty() && most_cuts != 0) return split_at_spaces(text, most_cuts, pieces);
    for (int64_t cuts = 0; cuts != most_cuts; ++cuts) {
      const size_t end = text.find(separator);
      if (end == std::string_view::npos) break;
      pieces.emplace_back(text.substr(0, end));
      text.remove_prefix(end + separator.size());
    }
    pieces.emplace_back(text);
  });
}

/// Calls `visit(row, tokens, start, width)` for each n-gram. Positions outside the row's tokens stand for padding.
template <typename Visitor>
void for_each_ngram(const Attrs& attrs, const Array& data, const Array& data_splits, Visitor visit) {
  constexpr int64_t kWidest = 1000;
  const Dims widths = attrs.list<int64_t>("ngram_widths");
  const int64_t padding = attrs.get<int64_t>("pad_width");
  const bool keeps_short_rows = attrs.get<bool>("preserve_short_sequences");
  require(
      padding <= kWidest && std::ranges::all_of(widths, [](int64_t width) { return width > 0 && width <= kWidest; }),
      "`ngram_widths` must be from 1 to {0}, and `pad_width` at most {0}", kWidest);
  // Without any token, TensorFlow makes no n-grams of padding alone.
  if (data.size() == 0) return;
  const Dims splits = checked_splits(data_splits, data.size());
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    const int64_t length = splits[row + 1] - splits[row];
    const auto tokens = data.elements<std::string>().subspan(splits[row], length);
    bool has_any = false;
    for (const int64_t width : widths) {
      const int64_t reach = padding < 0 ? width - 1 : std::min(padding, width - 1);
      for (int64_t start = -reach; start + width <= length + reach; ++start, has_any = true)
        visit(row, tokens, start, width);
    }
    if (has_any || length == 0 || !keeps_short_rows) continue;
    require(padding >= 0, "`preserve_short_sequences` needs a `pad_width` when there are no `ngram_widths`");
    visit(row, tokens, -padding, length + 2 * padding);
  }
}

ValueInfos ngrams_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  const Shape splits = context.with_rank(1, 1);
  if (!context.is_running()) return {Shape{kNone}, splits};
  require(splits.dim(0) > 0, "the row splits are empty");
  int64_t count = 0;
  for_each_ngram(context.attrs, *context.constant(0), *context.constant(1), [&](auto&&...) { ++count; });
  return {Shape{count}, splits};
}

Arrays ngrams_kernel(const KernelContext& context) {
  const auto& separator = context.attrs.get<std::string>("separator");
  const auto& left = context.attrs.get<std::string>("left_pad");
  const auto& right = context.attrs.get<std::string>("right_pad");
  Array result = context.allocate();
  Dims splits(context.inputs[1].size());
  int64_t count = 0;
  int64_t bytes = 0;
  const auto add = [&](size_t row, std::span<const std::string> tokens, int64_t start, int64_t width) {
    std::string& ngram = result.elements<std::string>()[count++];
    for (int64_t index = start; index < start + width; ++index) {
      if (index > start) ngram += separator;
      ngram += index < 0 ? left : index < std::ssize(tokens) ? tokens[index] : right;
    }
    bytes += std::ssize(ngram);
    require(bytes <= kMaxArrayBytes, "the n-grams are larger than the limit for one tensor");
    ++splits[row + 1];
  };
  for_each_ngram(context.attrs, context.inputs[0], context.inputs[1], add);
  for (size_t row = 1; row < splits.size(); ++row) splits[row] += splits[row - 1];
  return {result, splits_output(context, 1, splits)};
}

void require_utf8(const Attrs& attrs, std::string_view name) {
  const auto& encoding = attrs.get<std::string>(name);
  if (lowercased(encoding) != "utf-8" && lowercased(encoding) != "utf8")
    fail(ErrorKind::kUnsupported, "the `{}` {}; only UTF-8 is known", name, printable(encoding));
}

/// What the Unicode ops do with something that is no character.
struct BadCharacterRule {
  explicit BadCharacterRule(const Attrs& attrs) : errors(attrs.get<std::string>("errors")) {
    require(errors == "strict" || errors == "replace" || errors == "ignore",
            "`errors` must be strict, replace or ignore");
    const int64_t given = attrs.get<int64_t>("replacement_char");
    require(given >= 0 && given <= kLastCodePoint, "`replacement_char` is outside Unicode");
    replacement = static_cast<char32_t>(given);
  }

  static constexpr int64_t kLastCodePoint = 0x10ffff;
  std::string errors;
  char32_t replacement = 0;
};

bool is_surrogate(int64_t code) { return code >= 0xd800 && code < 0xe000; }

void append_encodable(std::string& text, char32_t letter) {
  append_code_point(text, is_surrogate(letter) ? kReplacementCharacter : letter);
}

/// Calls `visit(index of the string, character, its byte offset)` for all characters of the first input.
template <typename Visitor>
void for_each_decoded_character(const KernelContext& context, Visitor visit) {
  require_utf8(context.attrs, "input_encoding");
  const BadCharacterRule rule(context.attrs);
  const bool replaces_controls = context.attrs.get<bool>("replace_control_characters");
  for (int64_t index = 0; index < context.inputs[0].size(); ++index) {
    const std::string& text = context.inputs[0].elements<std::string>()[index];
    for (std::string_view rest = text; !rest.empty();) {
      const int64_t offset = std::ssize(text) - std::ssize(rest);
      const std::optional<char32_t> letter = take_valid_character(rest);
      require(letter || rule.errors != "strict", "string {} is not UTF-8 at byte {}", index, offset);
      if (letter && (*letter >= ' ' || !replaces_controls)) {
        visit(index, *letter, offset);
      } else if (rule.errors != "ignore") {
        visit(index, rule.replacement, offset);
      }
    }
  }
}

template <size_t kOutputs>
ValueInfos unicode_decode_shape(const ShapeContext& context) {
  ValueInfos outputs(kOutputs, Shape{kNone});
  outputs[0] = Shape{add_dims(context.shape(0).element_count(), 1)};
  return outputs;
}

Arrays unicode_decode_kernel(const KernelContext& context) {
  Dims splits(context.inputs[0].size() + 1);
  std::vector<int32_t> letters;
  Dims offsets;
  for_each_decoded_character(context, [&](int64_t row, char32_t letter, int64_t offset) {
    ++splits[row + 1];
    letters.push_back(static_cast<int32_t>(letter));
    offsets.push_back(offset);
  });
  for (size_t row = 1; row < splits.size(); ++row) splits[row] += splits[row - 1];
  Arrays results = {splits_output(context, 0, splits), Array::of(letters), Array::of(offsets)};
  results.resize(context.outputs.size());
  return results;
}

Arrays unicode_transcode_kernel(const KernelContext& context) {
  require_utf8(context.attrs, "output_encoding");
  Array result = context.allocate();
  for_each_decoded_character(context, [&](int64_t index, char32_t letter, int64_t /*offset*/) {
    append_encodable(result.elements<std::string>()[index], letter);
  });
  return {result};
}

ValueInfos unicode_encode_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  const int64_t splits = context.with_rank(1, 1).dim(0);
  require(splits != 0, "the row splits are empty");
  return {Shape{splits == kNone ? kNone : splits - 1}};
}

Arrays unicode_encode_kernel(const KernelContext& context) {
  require_utf8(context.attrs, "output_encoding");
  const BadCharacterRule rule(context.attrs);
  const Dims splits = checked_splits(context.inputs[1], context.inputs[0].size());
  Array result = context.allocate();
  for (int64_t row = 0; row < result.size(); ++row) {
    for (const int32_t code :
         context.inputs[0].elements<int32_t>().subspan(splits[row], splits[row + 1] - splits[row])) {
      const bool is_in_range = code >= 0 && code <= BadCharacterRule::kLastCodePoint;
      const bool is_noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
      const bool is_valid = is_in_range && !is_noncharacter && !is_surrogate(code);
      require(is_valid || rule.errors != "strict", "{} is no Unicode character", code);
      const bool is_replaced = !is_valid && rule.errors == "replace";
      if (is_replaced || is_in_range)
        append_encodable(result.elements<std::string>()[row], is_replaced ? rule.replacement : code);
    }
  }
  return {result};
}

}  // namespace

void register_text_ops(OpRegistry& ops) {
  ops["RegexFullMatch"] = ops["StaticRegexFullMatch"] = {regex_shape, regex_match_kernel};
  ops["RegexReplace"] = ops["StaticRegexReplace"] = {regex_shape, regex_replace_kernel};
  ops["StringSplit"] = {string_split_shape, split_at_bytes_kernel};
  ops["StringSplitV2"] = {string_split_shape, split_at_separator_kernel};
  ops["StringNGrams"] = {ngrams_shape, ngrams_kernel};
  ops["UnicodeDecode"] = {unicode_decode_shape<2>, unicode_decode_kernel};
  ops["UnicodeDecodeWithOffsets"] = {unicode_decode_shape<3>, unicode_decode_kernel};
  ops["UnicodeTranscode"] = {same_as_first_input, unicode_transcode_kernel};
  ops["UnicodeEncode"] = {unicode_encode_shape, unicode_encode_kernel};
}

}  // namespace tracescope::inline engine
