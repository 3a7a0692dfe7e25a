#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "app/window/platform/imgui_versions.h"
#include "formats/system/bytes.h"

namespace tracescope::inline app {

enum class Face { kRegular, kStrong, kMono };

/// Keeps ImGui's font atlas in step with what is shown. Glyphs are rendered for the exact sizes in use, so canvas text
/// is sharp at any zoom, and for the characters in use, from other installed fonts if need be. For the main thread.
class Fonts {
 public:
  /// Finds the fonts through fontconfig, which needs no window, so this may run on another thread meanwhile.
  Fonts();

  /// The font whose height is nearest to `pixels`, which should be drawn scaled until the exact one is there.
  /// Valid until the next `rebuild`.
  ImFont* get(Face face, float pixels);
  /// To be undone with ImGui::PopFont.
  void push(Face face, float pixels) { push_font(get(face, pixels), pixels); }
  /// Notes the characters of text that is about to be shown.
  void require(std::string_view text);

  /// Whether the last frame asked for a size or character that the atlas lacks.
  bool is_stale() const { return is_stale_; }
  void begin_frame();
  /// Between frames. The first font becomes ImGui's default.
  void rebuild(float interface_pixels);

 private:
  using Key = std::pair<Face, int>;

  void add_font(Key key, const std::vector<const Bytes*>& fallbacks);
  std::vector<const Bytes*> find_fallbacks();

  std::array<Bytes, 3> faces_;
  std::map<std::string, Bytes> fallback_files_;
  std::map<Key, ImFont*> built_;
  std::set<Key> wanted_;
  std::set<char32_t> extra_characters_;
  std::vector<ImWchar> ranges_;
  bool is_stale_ = true;
};

}  // namespace tracescope::inline app
