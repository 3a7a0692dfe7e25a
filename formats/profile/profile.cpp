#include "formats/profile/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "formats/graph/ops/op_table.h"
#include "formats/proto/in_place/hlo.pb.h"
#include "formats/proto/in_place/run_metadata.pb.h"
#include "formats/proto/in_place/xplane.pb.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

constexpr double kPicosecond = 1e-12;
/// Some thirteen days. Nothing that a file claims is later or longer, so that sums cannot overflow.
constexpr int64_t kLongestPicoseconds = int64_t{1} << 60;

int64_t bounded(uint64_t count, int64_t unit = 1) {
  return std::clamp(static_cast<int64_t>(count), -kLongestPicoseconds / unit, kLongestPicoseconds / unit) * unit;
}

/// The profiler calls an op "name:Type". Its other events are called like "Iterator::Map" or "Run: step".
std::optional<std::pair<std::string_view, std::string_view>> split_op_label(std::string_view label) {
  const size_t colon = label.find(':');
  if (colon == 0 || colon >= label.size() - 1 || colon != label.rfind(':') || label.find(' ') != std::string_view::npos)
    return std::nullopt;
  return std::pair(label.substr(0, colon), label.substr(colon + 1));
}

/// It starts other ops, often on other threads, and waits for them.
bool may_wait(const Profile::Op& op) {
  if (op.program != kNoProgram)
    return op.name.starts_with("while") || op.name.starts_with("call") || op.name.starts_with("conditional");
  return op.type.starts_with("__") || op.type.starts_with("XlaLaunch") || op.type == "_XlaRun" ||
         !op_traits(op.type).body_attrs().empty();
}

/// A GPU's kernels are listed once per stream and once more for all streams.
bool repeats_other_devices(std::string_view device) { return device.ends_with("/stream:all"); }

StepLabel label_of(std::string_view node_stats) {
  // As in "[cpu 4B] dense/MatMul = MatMul(x, dense/kernel/read)".
  StepLabel label{field_at(node_stats, {proto::NodeStats::kNameFieldNumber})};
  label.name = label.name.substr(0, label.name.find(':'));
  const std::string_view text = field_at(node_stats, {proto::NodeStats::kLabelFieldNumber});
  const size_t equals = text.find(" = ");
  const size_t opening = text.find('(', equals);
  if (opening == std::string_view::npos || !text.ends_with(')')) return label;
  label.type = text.substr(equals + 3, opening - equals - 3);
  for (const std::string_view input : split(text.substr(opening + 1, text.size() - opening - 2), ','))
    label.inputs.push_back(input.substr(input.starts_with(' ') ? 1 : 0));
  return label;
}

}  // namespace

/// Times since 1970 do not fit in picoseconds, so they are taken from the first one that is seen.
class ProfileBuilder::Clock {
 public:
  int64_t picoseconds(uint64_t nanoseconds) {
    if (!origin_) origin_ = nanoseconds;
    return bounded(nanoseconds - *origin_, 1000);
  }

 private:
  std::optional<uint64_t> origin_;
};

class ProfileBuilder::PlaneReader {
 public:
  PlaneReader(ProfileBuilder& builder, Clock& clock, std::string_view plane) : builder_(builder), clock_(clock) {
    for (WireReader reader(plane); const auto field = reader.next();) {
      if (field->holds_bytes(proto::XPlane::kNameFieldNumber)) name_ = field->bytes;
      if (field->holds_bytes(proto::XPlane::kLinesFieldNumber)) lines_.push_back(field->bytes);
      if (!field->holds_bytes(proto::XPlane::kEventKindsFieldNumber) &&
          !field->holds_bytes(proto::XPlane::kStatKindsFieldNumber))
        continue;
      const fields::MapEntry entry(field->bytes);
      const std::string_view name = field_at(entry.value, {proto::XKind::kNameFieldNumber});
      if (field->number == proto::XPlane::kEventKindsFieldNumber) {
        kinds_[entry.integer_key].name = name;
      } else {
        stat_names_[entry.integer_key] = name;
        names_ops_in_stats_ |= name == "hlo_op" || name == "tf_op";
      }
    }
  }

  void read() {
    for (const std::string_view line : lines_) {
      std::string_view name;
      uint64_t id = 0;
      uint64_t nanoseconds = 0;
      for (WireReader reader(line); const auto field = reader.next();) {
        if (field->holds_integer(proto::XLine::kIdFieldNumber)) id = field->integer;
        if (field->holds_bytes(proto::XLine::kNameFieldNumber)) name = field->bytes;
        if (field->holds_integer(proto::XLine::kStartNanosecondsFieldNumber)) nanoseconds = field->integer;
      }
      // A device's other lines are derived from its streams.
      const bool is_host = name_.starts_with("/host:");
      if (!is_host && !name.starts_with("Stream")) continue;
      const std::string title =
          is_host ? std::string(name.substr(0, name.rfind('/'))) : fmt::format("{} {}", name_, name);
      read_events(line, clock_.picoseconds(nanoseconds), fmt::format("{} {}", name_, id), title);
    }
  }

 private:
  struct Kind {
    std::string_view name;
    std::optional<int32_t> op;  ///< -1 if its name is no op's.
  };

  void read_events(std::string_view line, int64_t line_start, const std::string& key, const std::string& title) {
    std::vector<Event>* events = nullptr;
    for (WireReader reader(line); const auto field = reader.next();) {
      if (!field->holds_bytes(proto::XLine::kEventsFieldNumber)) continue;
      uint64_t kind = 0;
      int64_t start = line_start;
      int64_t duration = 0;
      for (WireReader event(field->bytes); const auto part = event.next();) {
        if (part->holds_integer(proto::XEvent::kKindFieldNumber)) kind = part->integer;
        if (part->holds_integer(proto::XEvent::kOffsetPicosecondsFieldNumber))
          start = line_start + bounded(part->integer);
        if (part->holds_integer(proto::XEvent::kDurationPicosecondsFieldNumber)) duration = bounded(part->integer);
      }
      const int32_t op = duration > 0 ? op_of(kind, field->bytes) : -1;
      if (op < 0) continue;
      if (events == nullptr) events = &builder_.events_of(key, title);
      events->push_back({start, start + duration, op});
    }
  }

  int32_t op_labelled(std::string_view label) {
    const auto parts = split_op_label(label);
    return parts ? builder_.op_named(parts->first, parts->second, kNoProgram) : -1;
  }

  std::string_view stat_name(int64_t id) const {
    const auto found = stat_names_.find(id);
    return found != stat_names_.end() ? found->second : "";
  }

  int32_t op_of(uint64_t kind_id, std::string_view event) {
    const auto kind = kinds_.find(kind_id);
    if (kind == kinds_.end()) return -1;
    if (!kind->second.op) kind->second.op = op_labelled(kind->second.name);
    if (*kind->second.op >= 0 || !names_ops_in_stats_) return *kind->second.op;
    std::string_view instruction;
    std::string_view label;
    int64_t program = 0;
    for (WireReader reader(event); const auto stat = reader.next();) {
      if (!stat->holds_bytes(proto::XEvent::kStatsFieldNumber)) continue;
      const std::string_view name = stat_name(integer_field(stat->bytes, proto::XStat::kKindFieldNumber));
      if (name == "program_id")
        program = integer_field(stat->bytes, proto::XStat::kUnsignedValueFieldNumber) |
                  integer_field(stat->bytes, proto::XStat::kSignedValueFieldNumber);
      if (name != "hlo_op" && name != "tf_op") continue;
      const auto text = find_bytes_field(stat->bytes, proto::XStat::kTextFieldNumber);
      (name == "hlo_op" ? instruction : label) =
          text ? *text : stat_name(integer_field(stat->bytes, proto::XStat::kReferenceFieldNumber));
    }
    return instruction.empty() ? op_labelled(label) : builder_.op_named(instruction, "", std::max<int64_t>(program, 0));
  }

  ProfileBuilder& builder_;
  Clock& clock_;
  std::string_view name_;
  std::vector<std::string_view> lines_;
  std::unordered_map<uint64_t, Kind> kinds_;
  std::unordered_map<uint64_t, std::string_view> stat_names_;
  bool names_ops_in_stats_ = false;
};

int32_t ProfileBuilder::op_named(std::string_view name, std::string_view type, int64_t program) {
  const auto [entry, is_new] =
      op_indices_.try_emplace(fmt::format("{} {} {}", program, type, name), static_cast<int32_t>(profile_.ops.size()));
  if (is_new) profile_.ops.push_back({std::string(name), std::string(type), program});
  return entry->second;
}

std::vector<ProfileBuilder::Event>& ProfileBuilder::events_of(const std::string& key, std::string_view name) {
  const auto [entry, is_new] = thread_indices_.try_emplace(key, profile_.threads.size());
  if (is_new) {
    profile_.threads.push_back({std::string(name)});
    events_.emplace_back();
  }
  return events_[entry->second];
}

void ProfileBuilder::describe(int64_t program, const std::vector<XlaProduct>& products) {
  for (const XlaProduct& product : products) {
    if (product.users.empty()) continue;
    Product& own = products_[op_named(product.name, "", program)] = {std::max(product.multiply_adds, 1.0)};
    for (const std::string& user : product.users) own.users.push_back(op_named(user, "", program));
  }
}

void ProfileBuilder::infer_product_times() {
  constexpr size_t kMostAtOnce = 16;
  if (products_.empty()) return;
  std::vector<Event> instructions;
  for (const std::vector<Event>& events : events_) {
    std::ranges::copy_if(events, std::back_inserter(instructions),
                         [&](const Event& event) { return profile_.ops[event.op].program != kNoProgram; });
  }
  std::ranges::sort(instructions, {}, &Event::start);
  std::vector<Event> inferred;
  std::vector<int32_t> running;
  int64_t reached = 0;
  for (const Event& event : instructions) {
    // The program starts over.
    if (event.op == instructions[0].op) running.clear();
    double work = 0;
    for (const int32_t op : running) work += products_.at(op).multiply_adds;
    const auto pause = static_cast<double>(event.start - reached);
    for (size_t index = 0; pause > 0 && index < running.size(); ++index) {
      const auto length = static_cast<int64_t>(pause * products_.at(running[index]).multiply_adds / work);
      inferred.push_back({reached, reached + length, running[index], true});
      reached += length;
    }
    reached = &event == instructions.data() ? event.end : std::max(reached, event.end);
    std::erase_if(running, [&](int32_t op) {
      return op == event.op || std::ranges::count(products_.at(op).users, event.op) > 0;
    });
    if (products_.contains(event.op) && running.size() < kMostAtOnce) running.push_back(event.op);
  }
  if (!inferred.empty()) events_of("inferred", "XLA, inferred") = std::move(inferred);
}

/// Their time would be counted twice. One in whose time nothing else was recorded stands for its whole work.
void ProfileBuilder::drop_waiting_ops() {
  std::vector<bool> waits;
  waits.reserve(profile_.ops.size());
  for (const Profile::Op& op : profile_.ops) waits.push_back(may_wait(op));
  if (std::ranges::find(waits, true) == waits.end()) return;
  std::vector<int64_t> starts;
  for (const std::vector<Event>& events : events_) {
    for (const Event& event : events) {
      if (!waits[event.op]) starts.push_back(event.start);
    }
  }
  std::ranges::sort(starts);
  for (std::vector<Event>& events : events_) {
    std::erase_if(events, [&](const Event& event) {
      if (!waits[event.op]) return false;
      const auto next = std::ranges::lower_bound(starts, event.start);
      return next != starts.end() && *next < event.end;
    });
  }
}

void ProfileBuilder::end_part() {
  infer_product_times();
  drop_waiting_ops();
  int64_t first = std::numeric_limits<int64_t>::max();
  for (std::vector<Event>& events : events_) {
    std::ranges::sort(events, {}, [](const Event& event) { return std::pair(event.start, -event.end); });
    if (!events.empty()) first = std::min(first, events[0].start);
  }
  // A gap keeps one call apart from the next on a timeline.
  const double part_start =
      profile_.part_starts.empty() ? 0 : profile_.length + (profile_.length - profile_.part_starts.back()) / 20;
  profile_.part_starts.push_back(part_start);
  profile_.length = part_start;
  for (size_t thread = 0; thread < events_.size(); ++thread) {
    std::vector<Profile::Span>& spans = profile_.threads[thread].spans;
    std::vector<Event> open;
    int64_t now = first;
    const auto advance_to = [&](int64_t time) {
      for (; !open.empty(); open.pop_back()) {
        const int64_t end = std::min(open.back().end, time);
        if (end > now) {
          const double length = static_cast<double>(end - now) * kPicosecond;
          spans.push_back({part_start + static_cast<double>(now - first) * kPicosecond, static_cast<float>(length),
                           open.back().op});
          profile_.ops[open.back().op].seconds += length;
          now = end;
        }
        if (open.back().end > time) break;
      }
      now = time;
    };
    for (const Event& event : events_[thread]) {
      advance_to(event.start);
      open.push_back(event);
      profile_.ops[event.op].run_count += event.is_inferred ? 0 : 1;
      profile_.ops[event.op].is_inferred |= event.is_inferred;
    }
    advance_to(std::numeric_limits<int64_t>::max());
    if (!spans.empty()) profile_.length = std::max(profile_.length, spans.back().end());
    events_[thread] = {};
  }
}

void ProfileBuilder::add_xspace(std::string_view xspace) {
  Clock clock;
  for (const std::string_view plane : repeated_field(xspace, proto::XSpace::kPlanesFieldNumber))
    PlaneReader(*this, clock, plane).read();
  end_part();
}

void ProfileBuilder::add_step_stats(std::string_view step_stats) {
  Clock clock;
  for (const std::string_view device : repeated_field(step_stats, proto::StepStats::kDevicesFieldNumber)) {
    const std::string_view name = field_at(device, {proto::DeviceStats::kNameFieldNumber});
    if (repeats_other_devices(name)) continue;
    for (const std::string_view node : repeated_field(device, proto::DeviceStats::kNodesFieldNumber)) {
      const StepLabel label = label_of(node);
      // The host's tracer adds a device of its own, which has the same ops again, without labels.
      if (label.type.empty() && name.find("/stream:") == std::string_view::npos) continue;
      const auto nanoseconds = [&](uint32_t exact, uint32_t rough) {
        const auto count = static_cast<uint64_t>(integer_field(node, exact));
        return count != 0 ? count : static_cast<uint64_t>(integer_field(node, rough)) * 1000;
      };
      const int64_t start = clock.picoseconds(
          nanoseconds(proto::NodeStats::kStartNanosecondsFieldNumber, proto::NodeStats::kStartMicrosecondsFieldNumber));
      const int64_t length = bounded(nanoseconds(proto::NodeStats::kLengthNanosecondsFieldNumber,
                                                 proto::NodeStats::kLengthMicrosecondsFieldNumber),
                                     1000);
      const int32_t op = op_named(label.name, label.type, kNoProgram);
      if (length <= 0) continue;
      events_of(fmt::format("{} {}", name, integer_field(node, proto::NodeStats::kThreadFieldNumber)),
                name.substr(name.rfind('/') + 1))
          .push_back({start, start + length, op});
    }
  }
  end_part();
}

std::map<int64_t, Bytes> programs_in(const Bytes& xspace) {
  std::map<int64_t, Bytes> programs;
  for (const std::string_view plane : repeated_field(xspace.view(), proto::XSpace::kPlanesFieldNumber)) {
    if (field_at(plane, {proto::XPlane::kNameFieldNumber}) != "/host:metadata") continue;
    for (const std::string_view kind : repeated_field(plane, proto::XPlane::kEventKindsFieldNumber)) {
      const fields::MapEntry entry(kind);
      const std::string_view module = field_at(
          entry.value,
          {proto::XKind::kStatsFieldNumber, proto::XStat::kDataFieldNumber, proto::HloProto::kModuleFieldNumber});
      if (!module.empty()) programs[static_cast<int64_t>(entry.integer_key)] = xspace.slice(module);
    }
  }
  return programs;
}

std::vector<StepLabel> step_labels(std::string_view step_stats) {
  std::vector<StepLabel> labels;
  for (const std::string_view device : repeated_field(step_stats, proto::StepStats::kDevicesFieldNumber)) {
    for (const std::string_view node : repeated_field(device, proto::DeviceStats::kNodesFieldNumber)) {
      if (StepLabel label = label_of(node); !label.type.empty()) labels.push_back(std::move(label));
    }
  }
  return labels;
}

}  // namespace tracescope::inline formats
