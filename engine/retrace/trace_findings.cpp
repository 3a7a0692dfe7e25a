#include "engine/retrace/trace_findings.h"

#include <fmt/format.h>

#include <charconv>
#include <map>
#include <unordered_map>

#include "formats/graph/node_digest.h"
#include "formats/support/error.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

constexpr int64_t kFewestUnrolledOps = 1000;
constexpr int kFewestRepeats = 100;
constexpr size_t kMostRejectionsListed = 20;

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

struct UnrolledLoop {
  SourceLine loop;
  int64_t op_count = 0;
};

UnrolledLoop largest_unrolled_loop(const Graph& graph, const std::vector<SourceLine>& lines, SourceLine definition,
                                   const SourceLoops& loops) {
  struct Tally {
    int64_t op_count = 0;
    int repeats = 0;
  };
  std::map<std::pair<int32_t, int32_t>, Tally> by_line;
  for (NodeId id = 0; id < std::min<int64_t>(graph.size(), std::ssize(lines)); ++id) {
    Tally& tally = by_line[{lines[id].source, lines[id].line}];
    ++tally.op_count;
    tally.repeats = std::max(tally.repeats, repeat_number(graph.node(id).name));
  }
  UnrolledLoop largest;
  std::map<std::pair<int32_t, int32_t>, int64_t> by_loop;
  for (const auto& [line, tally] : by_line) {
    SourceLine loop = loops.loop_around({line.first, line.second});
    // A loop that calls a large model a few times is not what makes the graph large.
    if (tally.repeats < kFewestRepeats || line.second == 0) continue;
    // The line may be in a helper that the function's own loop calls.
    if (!loop.is_known()) loop = loops.first_loop_in(definition);
    const int64_t total = by_loop[{loop.source, loop.line}] += tally.op_count;
    if (loop.is_known() && total > largest.op_count) largest = {loop, total};
  }
  return largest;
}

void add_likeness_findings(FunctionHistory& history) {
  int64_t same = 0;
  int64_t constants = 0;
  for (const TraceHistory& entry : history.traces) {
    if (entry.like >= 0) ++(entry.differs_in_constants ? constants : same);
  }
  if (same > 0) {
    history.findings.push_back(
        {"same-graph", fmt::format("{} made the very same graph as an earlier one.", counted(same, "trace"))});
  }
  if (constants > 0) {
    history.findings.push_back(
        {"constants-only",
         fmt::format("{} made an earlier graph again with only its constants changed.", counted(constants, "trace"))});
  }
}

void add_rejection_findings(const TraceLog& log, FunctionHistory& history) {
  std::map<std::tuple<int32_t, int32_t, std::string_view>, int64_t> counts;
  for (const int32_t index : history.rejections) {
    const RejectionRecord& rejection = log.rejections[index];
    ++counts[{rejection.called_at.source, rejection.called_at.line, rejection.reason}];
  }
  size_t listed = 0;
  for (const auto& [key, count] : counts) {
    if (++listed > kMostRejectionsListed) {
      history.findings.push_back({"rejected", fmt::format("In all, input_signature rejected {}.",
                                                          counted(std::ssize(history.rejections), "call"))});
      break;
    }
    history.findings.push_back(
        {"rejected",
         fmt::format("input_signature rejected {}: {}", counted(count, "call"), printable(std::get<2>(key))),
         {std::get<0>(key), std::get<1>(key)}});
  }
}

class GraphExaminer {
 public:
  GraphExaminer(const TraceLog& log, const SourceLoops& loops, FunctionHistory& history)
      : log_(log), loops_(loops), history_(history) {}

  /// Throws FormatError.
  void examine(int32_t position) {
    TraceHistory& entry = history_.traces[position];
    const TraceRecord& trace = log_.traces[entry.trace];
    const auto lines = trace.lines.find("");
    const bool is_large = lines != trace.lines.end() && std::ssize(lines->second) >= kFewestUnrolledOps;
    // A saved model's traces share one GraphDef.
    if (!trace.library_function.empty() || (!is_large && history_.traces.size() == 1)) return;
    const Module module(trace.graph_def);
    const GraphDigest digest = digest_module(module);
    const int32_t same = by_whole_.emplace(digest.whole, position).first->second;
    const int32_t similar = by_wiring_.emplace(digest.without_constants, position).first->second;
    if (similar < position && entry.causes[0].kind != CauseKind::kVariables) {
      entry.differs_in_constants = same == position;
      entry.like = entry.differs_in_constants ? similar : same;
    }
    if (!is_large) return;
    const UnrolledLoop found =
        largest_unrolled_loop(module.main(), lines->second, history_.function.defined_at, loops_);
    if (found.op_count > unrolled.op_count) unrolled = found;
  }

  UnrolledLoop unrolled;

 private:
  const TraceLog& log_;
  const SourceLoops& loops_;
  FunctionHistory& history_;
  std::unordered_map<uint64_t, int32_t> by_whole_;
  std::unordered_map<uint64_t, int32_t> by_wiring_;
};

}  // namespace

void add_findings(const TraceLog& log, const SourceLoops& loops, FunctionHistory& history) {
  GraphExaminer examiner(log, loops, history);
  for (int32_t position = 0; position < std::ssize(history.traces) && !history.function.explicit_graph; ++position) {
    try {
      examiner.examine(position);
    } catch (const FormatError&) {
      // Whoever opens that graph is told why it cannot be read.
    }
  }
  add_likeness_findings(history);
  if (examiner.unrolled.op_count >= kFewestUnrolledOps) {
    history.findings.push_back(
        {"unrolled-loop",
         fmt::format(
             "The Python loop at line {} was unrolled into {}. Loop over tf.range or a tensor to get one While op.",
             examiner.unrolled.loop.line, counted(examiner.unrolled.op_count, "op")),
         examiner.unrolled.loop});
  }
  add_rejection_findings(log, history);
}

}  // namespace tracescope
