#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/findings/body_notes.h"
#include "engine/findings/covering_signature.h"
#include "engine/findings/retrace_causes.h"

namespace tracescope::inline engine {

/// Writes the cures that change what a function takes, each checked against its source and its graphs. What it is
/// given must outlive it. A path is that of a Cause.
class ArgumentCures {
 public:
  ArgumentCures(const TraceLog& log, const BodyNotes& notes, const FunctionHistory& history);

  const Sightings& seen_at(const std::string& path) { return sightings_[path]; }
  /// The list, for an item of a long list of numbers; otherwise the path itself.
  std::string whole_list_of(const std::string& path);
  /// Whether a tensor in its place would still vary in shape.
  bool varies_as_tensor(const std::string& path);
  /// The use, if Python picks an item by it.
  const Noted<ArgumentUse>* use_as_key(const std::string& path) const;

  Cure as_tensor(const std::string& path);
  Cure one_dtype(const std::string& path);
  /// An input_signature, or failing that reduce_retracing.
  Cure relaxed_shapes();
  Cure fixed_shape(const std::string& path, std::string_view reason, SourceLine place);

 private:
  /// What it takes to pass a Python value as a tensor.
  struct Conversion {
    TensorType type;
    std::vector<std::string> changes;  ///< That the body needs. Printable sentences.
    std::string caution;
    bool is_for_python = false;  ///< No cast would help.
  };

  const Conversion& conversion_of(const std::string& path);
  void choose_dtype(const std::string& path, const TraceHistory& retrace, Conversion& conversion);
  const TraceHistory* first_retrace_for(const std::string& path, CauseKind kind);
  std::vector<std::string> static_shape_changes();
  std::vector<SourceEdit> edits_at_calls(const std::string& path, const std::string& before,
                                         const std::string& after) const;

  const TraceLog& log_;
  const BodyNotes& notes_;
  const FunctionHistory& history_;
  std::vector<const Signature*> signatures_;
  std::map<std::string, Sightings> sightings_;
  std::map<std::string, Conversion> conversions_;
};

/// The cure for an argument that is not the same kind of thing each time.
Cure same_type_cure(const std::string& path);

}  // namespace tracescope::inline engine
