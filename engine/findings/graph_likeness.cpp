#include "engine/findings/graph_likeness.h"

#include <charconv>
#include <map>

#include "formats/graph/node_digest.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

constexpr int kFewestRepeats = 100;

/// The highest N of a "_N" that ends a part of the name, which is how TensorFlow numbers a name's repeats.
int repeat_number(std::string_view name) {
  int highest = 0;
  for (const std::string_view part : split(name, '/')) {
    const std::string_view digits = part.substr(part.rfind('_') + 1);
    int number = 0;
    const char* const end = digits.data() + digits.size();
    if (digits.size() < part.size() && std::from_chars(digits.data(), end, number).ptr == end)
      highest = std::max(highest, number);
  }
  return highest;
}

std::span<const SourceLine> top_level_lines(const TraceRecord& trace) {
  const auto lines = trace.lines.find("");
  return lines != trace.lines.end() ? lines->second : std::span<const SourceLine>();
}

void find_repeated_line(const Graph& graph, std::span<const SourceLine> lines, GraphMemo& memo) {
  struct Tally {
    int64_t op_count = 0;
    int repeats = 0;
  };
  std::map<std::pair<int32_t, int32_t>, Tally> by_line;
  for (NodeId id = 0; graph.size() >= kFewestRepeats && id < std::min<int64_t>(graph.size(), std::ssize(lines)); ++id) {
    Tally& tally = by_line[{lines[id].source, lines[id].line}];
    ++tally.op_count;
    tally.repeats = std::max(tally.repeats, repeat_number(graph.node(id).name));
  }
  int64_t most = 0;
  for (const auto& [line, tally] : by_line) {
    // A line that calls a large model a few times is not what makes the graph large.
    if (tally.repeats < kFewestRepeats || line.second == 0) continue;
    memo.repeated_op_count += tally.op_count;
    if (tally.op_count > std::exchange(most, std::max(most, tally.op_count)))
      memo.repeated_line = {line.first, line.second};
  }
}

}  // namespace

const GraphMemo& memo_of(const TraceRecord& trace) {
  GraphMemo& memo = *trace.memo;
  std::call_once(memo.once, [&] {
    // A saved model's traces share one GraphDef.
    if (!trace.library_function.empty()) return;
    try {
      const Module module(trace.graph_def);
      const GraphDigest digest = digest_module(module);
      memo.whole = digest.whole;
      memo.without_constants = digest.without_constants;
      find_repeated_line(module.main(), top_level_lines(trace), memo);
      memo.is_known = true;
    } catch (const FormatError&) {
      // Whoever opens that graph is told why it cannot be read.
    }
  });
  return memo;
}

Likeness likeness_of(const TraceRecord& one, const TraceRecord& other) {
  const GraphMemo& first = memo_of(one);
  const GraphMemo& second = memo_of(other);
  if (!first.is_known || !second.is_known || first.without_constants != second.without_constants)
    return Likeness::kOtherOps;
  if (one.captured_variables != other.captured_variables) return Likeness::kOtherVariables;
  return first.whole == second.whole && one.captured_tensors == other.captured_tensors ? Likeness::kSame
                                                                                       : Likeness::kOtherValues;
}

std::set<DType> dtypes_of_changed_constants(const TraceRecord& one, const TraceRecord& other,
                                            const std::vector<SourceLine>& lines) {
  std::set<DType> dtypes;
  if (!memo_of(one).is_known || !memo_of(other).is_known) return dtypes;
  const Module own(one.graph_def);
  const Module theirs(other.graph_def);
  const auto compare = [&](const Graph& graph, const Graph& counterpart) {
    const auto made_at = one.lines.find(graph.name());
    for (NodeId id = graph.argument_count(); made_at != one.lines.end() && id < graph.size(); ++id) {
      const auto stored = static_cast<size_t>(id - graph.argument_count());
      if (!graph.traits(id).is_constant || stored >= made_at->second.size() ||
          std::ranges::count(lines, made_at->second[stored]) == 0)
        continue;
      const auto partner = counterpart.find(graph.node(id).name);
      const auto types = graph.output_types(id);
      if (partner && !types.empty() &&
          digest_node(graph.node(id)).value != digest_node(counterpart.node(*partner)).value)
        dtypes.insert(types[0].dtype);
    }
  };
  compare(own.main(), theirs.main());
  for (size_t index = 0; index < std::min(own.functions().size(), theirs.functions().size()); ++index)
    compare(own.functions()[index], theirs.functions()[index]);
  return dtypes;
}

}  // namespace tracescope::inline engine
