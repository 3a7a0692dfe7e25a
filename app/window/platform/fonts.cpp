#include "app/window/platform/fonts.h"

#include <fontconfig/fontconfig.h>
// Debian builds ImGui with FreeType, whose hinting makes small text sharper. conda-forge does not.
#if !TRACESCOPE_IMGUI_DYNAMIC_FONTS && __has_include(<imgui_freetype.h>)
#define TRACESCOPE_IMGUI_FREETYPE
#include <imgui_freetype.h>
#endif

#include <algorithm>
#include <cmath>

#include "app/window/platform/platform.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kMostExtraCharacters = 3000;
constexpr int kLargestPixels = 96;

/// The installed font that fits a fontconfig pattern best, and has `character` if one is given.
std::string find_font(const char* description, char32_t character = 0) {
  FcPattern* const pattern = FcNameParse(reinterpret_cast<const FcChar8*>(description));
  FcCharSet* const needed = FcCharSetCreate();
  if (character != 0) FcCharSetAddChar(needed, character);
  if (character != 0) FcPatternAddCharSet(pattern, FC_CHARSET, needed);
  FcConfigSubstitute(nullptr, pattern, FcMatchPattern);
  FcDefaultSubstitute(pattern);
  FcResult result = FcResultNoMatch;
  std::string path;
  if (FcPattern* const match = FcFontMatch(nullptr, pattern, &result)) {
    FcChar8* file = nullptr;
    FcBool is_outline = FcFalse;
    FcPatternGetBool(match, FC_OUTLINE, 0, &is_outline);
    if (is_outline == FcTrue && FcPatternGetString(match, FC_FILE, 0, &file) == FcResultMatch)
      path = reinterpret_cast<const char*>(file);
    FcPatternDestroy(match);
  }
  FcCharSetDestroy(needed);
  FcPatternDestroy(pattern);
  return path;
}

Bytes read_font(const std::string& path) {
  try {
    return read_file(path);
  } catch (const FileError&) {
    return {};
  }
}

}  // namespace

Fonts::Fonts()
    : faces_{read_font(find_font("Inter,sans\\-serif:style=Regular")),
             read_font(find_font("Inter,sans\\-serif:weight=medium")),
             read_font(find_font("JetBrains Mono,monospace:style=Regular"))} {
  require("×·…→›−");
}

void Fonts::require(std::string_view text) {
  while (!text.empty()) {
    const char32_t character = take_code_point(text);
    // This build of ImGui holds characters in 16 bits.
    if (character > 0x7e && character <= 0xffff && extra_characters_.size() < kMostExtraCharacters) {
      is_stale_ |= extra_characters_.insert(character).second;
    }
  }
}

void Fonts::begin_frame() { wanted_.clear(); }

ImFont* Fonts::get(Face face, float pixels) {
  // The newer ImGui renders each size by itself, as it is used.
  if (TRACESCOPE_IMGUI_DYNAMIC_FONTS) return built_.lower_bound({face, 0})->second;
  const Key key{face, std::clamp(static_cast<int>(std::lround(pixels)), 4, kLargestPixels)};
  wanted_.insert(key);
  auto nearest = built_.lower_bound(key);
  if (nearest != built_.end() && nearest->first == key) return nearest->second;
  is_stale_ = true;
  if (nearest == built_.end() || nearest->first.first != face) --nearest;
  return nearest->second;
}

std::vector<const Bytes*> Fonts::find_fallbacks() {
  // Neighbouring characters come from one script, so one look-up per block of 256 is enough.
  std::set<const Bytes*> found;
  char32_t last_block = 0;
  for (const char32_t character : extra_characters_) {
    constexpr std::u32string_view kInEveryFace = U"×·…→›−";
    if (kInEveryFace.find(character) != std::u32string_view::npos ||
        std::exchange(last_block, character >> 8) == character >> 8)
      continue;
    const std::string path = find_font("sans\\-serif", character);
    const auto [file, is_new] = fallback_files_.try_emplace(path);
    if (is_new) file->second = read_font(path);
    if (!file->second.empty()) found.insert(&file->second);
  }
  return {found.begin(), found.end()};
}

void Fonts::add_font(Key key, const std::vector<const Bytes*>& fallbacks) {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  ImFontConfig config;
  config.SizePixels = static_cast<float>(key.second);
  config.FontDataOwnedByAtlas = false;
  const auto add = [&](const Bytes& file) {
    // ImGui only reads the data, although it does not say so.
    return atlas.AddFontFromMemoryTTF(const_cast<char*>(file.view().data()), static_cast<int>(file.size()),
                                      config.SizePixels, &config, ranges_.data());
  };
  const Bytes& own = faces_[static_cast<size_t>(key.first)];
  built_[key] = own.empty() ? atlas.AddFontDefault() : add(own);
  config.MergeMode = true;
  for (const Bytes* fallback : fallbacks) add(*fallback);
}

void Fonts::rebuild(float interface_pixels) {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
#if TRACESCOPE_IMGUI_DYNAMIC_FONTS
  atlas.ClearFonts();
#else
  atlas.Clear();
#endif
#ifdef TRACESCOPE_IMGUI_FREETYPE
  atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
  atlas.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
#endif
  ranges_ = {0x20, 0x7e};
  for (const char32_t character : extra_characters_) ranges_.insert(ranges_.end(), 2, static_cast<ImWchar>(character));
  ranges_.push_back(0);

  built_.clear();
  const std::vector<const Bytes*> fallbacks = find_fallbacks();
  const auto size = static_cast<int>(std::lround(interface_pixels));
  for (const Face face : {Face::kRegular, Face::kStrong, Face::kMono}) add_font({face, size}, fallbacks);
  for (const Key& key : wanted_) {
    if (!built_.contains(key)) add_font(key, fallbacks);
  }
#if TRACESCOPE_IMGUI_DYNAMIC_FONTS
  // Adding the first font puts the earlier size back, so this comes after.
  ImGui::GetStyle().FontSizeBase = static_cast<float>(size);
#endif
  Platform::upload_fonts();
  is_stale_ = false;
}

}  // namespace tracescope::inline app
