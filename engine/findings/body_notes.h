#pragma once

#include <string_view>
#include <tuple>
#include <vector>

#include "formats/trace/function_notes.h"

namespace tracescope::inline engine {

/// A fact, with the line that it is about.
template <typename Fact>
struct Noted : Fact {
  SourceLine at;
  bool is_beside_definition = false;  ///< The line is in the file that defines the function.
};

/// The notes on one function, by their kind.
class BodyNotes {
 public:
  using Uses = std::vector<const Noted<ArgumentUse>*>;

  /// It makes earlier results of `uses` invalid.
  void add(const FunctionNote& note);

  template <typename Fact>
  const std::vector<Noted<Fact>>& all() const {
    return std::get<std::vector<Noted<Fact>>>(lists_);
  }
  /// The uses of the path or of something inside it; with `or_around`, also those of what holds it.
  Uses uses(ArgumentUse::Kind kind, std::string_view path, bool or_around = false) const;
  /// Unknown if the line is in no loop, or if nothing was noted of it.
  SourceLine loop_around(SourceLine place) const;

 private:
  template <typename... Facts>
  static std::tuple<std::vector<Noted<Facts>>...> lists_for(const std::variant<Facts...>&);

  decltype(lists_for(std::declval<FunctionNote::Fact>())) lists_;
};

/// "`x.shape[0]` at line 9". Printable.
std::string quote_use(const TraceLog& log, const Noted<ArgumentUse>& use);

}  // namespace tracescope::inline engine
