#include "engine/findings/body_notes.h"

#include <fmt/format.h>

#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

bool lies_in(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) &&
         (path.size() == outer.size() || path[outer.size()] == '[' || path[outer.size()] == '.');
}

}  // namespace

void BodyNotes::add(const FunctionNote& note) {
  const auto add_fact = [&]<typename Fact>(const Fact& fact) {
    std::get<std::vector<Noted<Fact>>>(lists_).push_back({fact, note.at, note.at.source == note.defined_at.source});
  };
  std::visit(add_fact, note.fact);
}

BodyNotes::Uses BodyNotes::uses(ArgumentUse::Kind kind, std::string_view path, bool or_around) const {
  Uses found;
  for (const auto& use : all<ArgumentUse>()) {
    if (use.kind == kind && (lies_in(use.path, path) || (or_around && lies_in(path, use.path)))) found.push_back(&use);
  }
  return found;
}

SourceLine BodyNotes::loop_around(SourceLine place) const {
  for (const auto& loop : all<EnclosingLoop>()) {
    if (loop.at == place && loop.line > 0 && loop.line <= place.line)
      return {place.source, static_cast<int32_t>(loop.line)};
  }
  return {};
}

std::string quote_use(const TraceLog& log, const Noted<ArgumentUse>& use) {
  return fmt::format("`{}` at {}", printable(use.expression),
                     use.is_beside_definition ? fmt::format("line {}", use.at.line) : log.describe(use.at));
}

}  // namespace tracescope::inline engine
