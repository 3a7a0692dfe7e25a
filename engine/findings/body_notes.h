#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "formats/trace/function_notes.h"

namespace tracescope {

/// The notes on one function. Their log must outlive it.
class BodyNotes {
 public:
  using Topic = FunctionNote::Topic;
  using Notes = std::vector<const FunctionNote*>;

  void add(const FunctionNote& note) { by_topic_[note.topic].push_back(&note); }

  const Notes& on(Topic topic) const;
  /// Those whose subject is the path or lies inside it; with `or_around`, also those in whose subject it lies.
  Notes about(Topic topic, std::string_view path, bool or_around = false) const;
  /// Unknown if the line is in no loop, or if nothing was noted of it.
  SourceLine loop_around(SourceLine place) const;

 private:
  std::map<Topic, Notes> by_topic_;
};

/// "`x.shape[0]` at line 9". Printable.
std::string quote_use(const TraceLog& log, const FunctionNote& note);

}  // namespace tracescope
