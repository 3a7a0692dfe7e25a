#include "engine/findings/body_notes.h"

#include <fmt/format.h>

#include "formats/system/text.h"

namespace tracescope {
namespace {

bool lies_in(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) &&
         (path.size() == outer.size() || path[outer.size()] == '[' || path[outer.size()] == '.');
}

}  // namespace

const BodyNotes::Notes& BodyNotes::on(Topic topic) const {
  static const Notes kNothing;
  const auto found = by_topic_.find(topic);
  return found != by_topic_.end() ? found->second : kNothing;
}

BodyNotes::Notes BodyNotes::about(Topic topic, std::string_view path, bool or_around) const {
  Notes found;
  for (const FunctionNote* note : on(topic)) {
    if (lies_in(note->subject, path) || (or_around && lies_in(path, note->subject))) found.push_back(note);
  }
  return found;
}

SourceLine BodyNotes::loop_around(SourceLine place) const {
  for (const FunctionNote* note : on(Topic::kLoopAround)) {
    if (note->at == place && note->first > 0 && note->first <= place.line)
      return {place.source, static_cast<int32_t>(note->first)};
  }
  return {};
}

std::string quote_use(const TraceLog& log, const FunctionNote& note) {
  const bool is_beside = note.at.source == note.defined_at.source;
  return fmt::format("`{}` at {}", printable(note.text),
                     is_beside ? fmt::format("line {}", note.at.line) : log.describe(note.at));
}

}  // namespace tracescope
