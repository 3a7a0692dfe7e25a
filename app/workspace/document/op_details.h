#pragma once

// What the Node tab and the HTML page say about an op. All texts are printable. Any thread may call these.

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline app {

struct DetailLine {
  std::string text;
  std::string detail;
  OpId op = kNoOp;          ///< Where a click leads.
  std::string_view role{};  ///< What an input is for: "data" or "kernel". It is a literal.
};

struct DetailSection {
  std::string heading;
  std::vector<DetailLine> lines;
  bool is_prose = false;  ///< The details are long, and go below their names.
};

struct Details {
  std::string title;
  std::string subtitle;
  std::vector<DetailSection> sections;  ///< Some may have no lines.
};

/// A name from a file, cut to a length that can be shown.
std::string shown_name(std::string_view name);
/// Empty if nothing is known of the type.
std::string shown_type(const TensorType& type);

/// The port or name, and the type, of each output, up to `most` of them.
std::vector<DetailLine> output_lines(const FlatGraph& flat, OpId op, size_t most = std::numeric_limits<size_t>::max());

/// The name and the value of each attribute, except those that other lines tell of.
std::vector<DetailLine> attribute_lines(const FlatGraph& flat, OpId op);

/// Those lines, with the op's neighbours, its gradient, and in a comparison what has changed.
Details op_details(const ModelFacts& facts, OpId op);

}  // namespace tracescope::inline app
