#include "engine/retrace/retrace_cures.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/retrace/covering_signature.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

using Kind = ArgumentType::Kind;

constexpr size_t kFewestFolded = 5;
// Two strings are most likely modes, such as "train" and "eval".
constexpr size_t kMostModes = 2;

bool is_flag(const ArgumentType& type) {
  return type.kind == Kind::kValue && (type.text == "True" || type.text == "False" || type.text == "None");
}

bool is_one_of_few_modes(const Sightings& sightings) {
  std::set<std::string_view> modes;
  for (const ArgumentType* type : sightings) {
    if (type->kind != Kind::kValue || is_flag(*type)) continue;
    const DType dtype = common_dtype({type});
    if (dtype != DType::kString && dtype != DType::kInvalid) return false;
    modes.insert(type->identity);
  }
  return modes.size() <= kMostModes;
}

Sightings without_none(Sightings sightings) {
  std::erase_if(sightings, [](const ArgumentType* type) { return type->kind == Kind::kValue && type->text == "None"; });
  return sightings;
}

class Doctor {
 public:
  Doctor(const TraceLog& log, const SourceLoops& loops, FunctionHistory& history)
      : log_(log), loops_(loops), history_(history), is_own_(history.function.origin == FunctionOrigin::kOwn) {
    for (const TraceHistory& entry : history.traces) {
      signatures_.push_back(&log.traces[entry.trace].signature);
      const bool is_new_object = entry.causes[0].kind == CauseKind::kFirst ||
                                 entry.causes[0].kind == CauseKind::kNewFunction || entry.causes[0].path == "self";
      if (is_new_object) ++objects_by_site_[site_of(entry)];
    }
    if (history.traces.size() > 1) sightings_ = sightings_by_path(signatures_);
  }

  void treat(TraceHistory& entry) {
    entry_ = &entry;
    for (const Cause& cause : entry.causes) treat(cause);
    std::ranges::sort(entry.cures);
    entry.cures.erase(std::unique(entry.cures.begin(), entry.cures.end()), entry.cures.end());
    if (!entry.cures.empty()) entry.harmless_because.clear();
  }

 private:
  std::pair<int32_t, int32_t> site_of(const TraceHistory& entry) const {
    return {log_.traces[entry.trace].called_at.source, log_.traces[entry.trace].called_at.line};
  }

  void excuse(std::string reason) { entry_->harmless_because = std::move(reason); }

  /// A cure is about the whole history, so it is worked out once and later traces share it.
  template <typename Write>
  void prescribe(const std::string& subject, Write write) {
    const auto [known, is_new] = cure_indices_.emplace(subject, static_cast<int32_t>(history_.cures.size()));
    if (is_new) history_.cures.push_back(write());
    entry_->cures.push_back(known->second);
  }

  void treat(const Cause& cause) {
    switch (cause.kind) {
      case CauseKind::kFirst: return excuse("every function is traced once");
      case CauseKind::kVariables: return excuse("this happens only once");
      case CauseKind::kNewFunction: return treat_new_function();
      case CauseKind::kObject: return treat_object(cause);
      case CauseKind::kShape: return treat_shape(cause);
      case CauseKind::kDType: return prescribe("cast " + cause.path, [&] { return cast(cause.path); });
      case CauseKind::kStructure: return treat_structure(cause);
      case CauseKind::kValue:
      case CauseKind::kType: return treat_value(cause);
    }
  }

  /// "before the loop at line 12", or the nearest that the source allows.
  Cure hoist(std::string_view kind, std::string_view advice) const {
    const SourceLine site = log_.traces[entry_->trace].called_at;
    SourceLine loop = loops_.loop_around(site);
    if (!loop.is_known() && is_own_) loop = loops_.loop_around(history_.function.defined_at);
    std::string where = "out of the code that runs again and again";
    if (loop.is_known()) {
      where = fmt::format("out of the loop at line {}", loop.line);
    } else if (site.is_known()) {
      where = fmt::format("out of the code around line {}, which runs again and again", site.line);
    }
    return {std::string(kind), "", fmt::format(fmt::runtime(advice), where), "", loop.is_known() ? loop : site};
  }

  bool is_made_repeatedly() const { return objects_by_site_.at(site_of(*entry_)) > 1; }

  void treat_new_function() {
    if (!is_made_repeatedly() && log_.traces[entry_->trace].called_at.is_known())
      return excuse(is_own_ ? "this tf.function is made only once"
                            : "it belongs to another model, which is built once");
    prescribe("hoist", [&] {
      return hoist("hoist", is_own_
                                ? "Move tf.function {}: each new one starts with no traces."
                                : "Move the building and compiling of the model {}: each new model is traced anew.");
    });
  }

  void treat_object(const Cause& cause) {
    if (cause.path.empty()) return excuse("each graph that calls a function has its own trace of it");
    if (cause.path == "self" && objects_by_site_.contains(site_of(*entry_))) {
      if (!is_made_repeatedly()) return excuse("each instance has its own traces");
      return prescribe("self", [&] {
        return hoist("hoist", "Each instance has its own traces. If one can serve, move its creation {}.");
      });
    }
    if (!cause.detail.empty()) return excuse("there are few ways in which variables can alias");
    prescribe("object " + cause.path, [&] {
      return Cure{"same-object", cause.path,
                  fmt::format("Pass the same object as `{}` each time, or give its class __eq__ and __hash__ and keep "
                              "the first one alive.",
                              cause.path)};
    });
  }

  void treat_shape(const Cause& cause) {
    const Sightings& seen = sightings_[cause.path];
    // Once relaxed, an axis stays so, which bounds the number of such traces.
    if (history_.function.reduce_retracing &&
        (cause.after.find("None") != std::string::npos || cause.after == "<unknown>"))
      return excuse("reduce_retracing relaxed the shape, so other sizes now reuse this trace");
    if (is_own_) return prescribe("signature", [&] { return signature(); });
    prescribe("pad " + cause.path, [&] {
      return Cure{"fixed-shape", cause.path,
                  fmt::format("A library made this tf.function, so only its input can change. Pad `{}` to one shape, "
                              "or for a short last batch, batch with drop_remainder=True. It has ranged over {}.",
                              cause.path, covering_type(seen).shape.to_string())};
    });
  }

  Cure signature() const {
    const CoveringSignature covering = covering_signature(signatures_);
    if (covering.obstacle.empty()) {
      return {"input-signature", "", "Declare the tightest signature that covers every call.",
              "@tf.function(input_signature=" + covering.code + ")", history_.function.defined_at};
    }
    return {"reduce-retracing", "",
            fmt::format("Let TensorFlow relax the shapes that vary. An input_signature cannot hold `{}`.",
                        covering.obstacle),
            "@tf.function(reduce_retracing=True)", history_.function.defined_at};
  }

  Cure cast(const std::string& path) {
    const DType dtype = common_dtype(without_none(sightings_[path]));
    if (dtype == DType::kInvalid) return same_type(path);
    return {"cast", path, fmt::format("Give `{}` one dtype before the call.", path),
            fmt::format("tf.cast({}, tf.{})", path, dtype_name(dtype))};
  }

  static Cure same_type(const std::string& path) {
    return {"same-type", path,
            fmt::format("Pass the same kind of thing as `{}` each time, with the same keys and length.", path)};
  }

  /// Whether the cure leaves a shape that varies.
  bool prescribe_tensor(const std::string& path) {
    const auto [known, is_new] = covering_types_.try_emplace(path);
    if (is_new) known->second = covering_type(without_none(sightings_[path]));
    const TensorType type = known->second;
    prescribe("tensor " + path, [&] {
      if (type.dtype == DType::kInvalid) return same_type(path);
      return Cure{"pass-tensor", path,
                  fmt::format("Pass `{}` as a tensor: each new Python value, length or type needs a trace of its own. "
                              "Where it meets another dtype, it then needs a tf.cast.",
                              path),
                  fmt::format("tf.convert_to_tensor({}, tf.{})", path, dtype_name(type.dtype))};
    });
    return type.dtype != DType::kInvalid && !type.shape.is_fully_defined();
  }

  void treat_value(const Cause& cause) {
    const Sightings& seen = sightings_[cause.path];
    if (cause.kind == CauseKind::kType && (cause.before == "None" || cause.after == "None"))
      return excuse("an optional argument needs one graph with it and one without");
    const auto [known, is_new] = has_few_modes_.emplace(cause.path, false);
    if (is_new) known->second = is_one_of_few_modes(seen);
    if (cause.kind == CauseKind::kValue && known->second)
      return excuse(fmt::format("`{}` is a switch, and each setting is traced once", cause.path));
    treat_structure(cause);
  }

  void treat_structure(const Cause& cause) {
    if (cause.before == "absent" || cause.after == "absent") {
      return prescribe("arity", [] {
        return Cure{"same-type", "", "Pass the same arguments each time, or stack those that vary into one tensor."};
      });
    }
    if (prescribe_tensor(cause.path) && is_own_) prescribe("signature", [&] { return signature(); });
  }

  const TraceLog& log_;
  const SourceLoops& loops_;
  FunctionHistory& history_;
  bool is_own_;
  TraceHistory* entry_ = nullptr;
  std::vector<const Signature*> signatures_;
  std::map<std::string, Sightings> sightings_;
  std::map<std::string, TensorType> covering_types_;
  std::map<std::string, bool> has_few_modes_;
  std::map<std::string, int32_t> cure_indices_;
  std::map<std::pair<int32_t, int32_t>, int> objects_by_site_;
};

/// Traces are alike if the same line made them for the same kinds of change in the same places.
std::vector<std::vector<int32_t>> fold_like_traces(const TraceLog& log, const FunctionHistory& history) {
  std::map<std::string, std::vector<int32_t>> by_likeness;
  for (int32_t position = 0; position < std::ssize(history.traces); ++position) {
    const TraceHistory& entry = history.traces[position];
    const SourceLine site = log.traces[entry.trace].called_at;
    std::string likeness = fmt::format("{} {} {}", site.source, site.line, entry.is_harmless());
    for (const Cause& cause : entry.causes) likeness += fmt::format("\n{} {}", cause_name(cause.kind), cause.path);
    by_likeness[likeness].push_back(position);
  }
  std::vector<std::vector<int32_t>> rows;
  for (auto& [likeness, positions] : by_likeness) {
    if (positions.size() >= kFewestFolded) {
      rows.push_back(std::move(positions));
    } else {
      for (const int32_t position : positions) rows.push_back({position});
    }
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

void prescribe_cures(const TraceLog& log, const SourceLoops& loops, FunctionHistory& history) {
  Doctor doctor(log, loops, history);
  for (TraceHistory& entry : history.traces) doctor.treat(entry);
  history.rows = fold_like_traces(log, history);
}

}  // namespace tracescope
