// tracescope-cairo.so, which writes PNG and PDF.

#include <cairo-pdf.h>
#include <cairo.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <optional>

#include "formats/system/error.h"
#include "formats/system/text.h"
#include "viz/export/cairo/pango_text.h"
#include "viz/export/cairo_export.h"
#include "viz/export/png.h"
#include "viz/layout/placer.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {
namespace {

constexpr double kLargestPdfPage = 14'400;
// Cairo's images are at most 32,767 pixels wide.
constexpr int kTileWidth = 16'384;
constexpr int kBandPixels = 16 << 20;

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

/// Whether each character is one glyph of Inter, set after the one before. Nearly every label is, and Cairo alone sets
/// those several times faster than Pango.
bool is_plain_latin(std::string_view text) {
  constexpr char32_t kEndOfLatin = 0x180;
  constexpr std::u32string_view kPunctuation = U"–…→›−";
  while (!text.empty()) {
    const char32_t character = take_code_point(text);
    if (character >= kEndOfLatin && kPunctuation.find(character) == std::u32string_view::npos) return false;
  }
  return true;
}

class CairoPainter : public Painter {
 public:
  /// `origin` is the scene point at the surface's corner.
  CairoPainter(cairo_surface_t* surface, Point origin, double scale) : cairo_(cairo_create(surface)), origin_(origin) {
    cairo_scale(cairo_, scale, scale);
    // Hinted advances would make text wider or narrower at each scale.
    cairo_font_options_t* const options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cairo_, options);
    cairo_font_options_destroy(options);
  }
  ~CairoPainter() override {
    for (cairo_font_face_t* face : faces_) cairo_font_face_destroy(face);
    cairo_destroy(cairo_);
  }
  CairoPainter(const CairoPainter&) = delete;
  CairoPainter& operator=(const CairoPainter&) = delete;

  void draw(const Sheet& sheet, const Rect& visible) {
    use(sheet.background);
    cairo_paint(cairo_);
    sheet.paint(*this, visible);
    if (cairo_status(cairo_) != CAIRO_STATUS_SUCCESS) throw FormatError(cairo_status_to_string(cairo_status(cairo_)));
  }

  void rectangle(const Rect& rect, double radius, Color fill, const Stroke& outline) override {
    const Rect inner = rect.moved(origin_ * -1).grown(-radius);
    const std::array<Point, 4> corners = {
        {{inner.right, inner.bottom}, {inner.left, inner.bottom}, inner.corner(), {inner.right, inner.top}}};
    cairo_new_path(cairo_);
    for (int turn = 0; turn < 4; ++turn) {
      cairo_arc(cairo_, corners[turn].x, corners[turn].y, radius, turn * std::numbers::pi / 2,
                (turn + 1) * std::numbers::pi / 2);
    }
    cairo_close_path(cairo_);
    use(fill);
    cairo_fill_preserve(cairo_);
    stroke(outline);
  }

  void path(std::span<const Point> path, const Stroke& style) override {
    cairo_new_path(cairo_);
    line_to(path[0]);
    for (size_t start = 1; start + 2 < path.size(); start += 3) {
      const std::array controls = {path[start] - origin_, path[start + 1] - origin_, path[start + 2] - origin_};
      cairo_curve_to(cairo_, controls[0].x, controls[0].y, controls[1].x, controls[1].y, controls[2].x, controls[2].y);
    }
    stroke(style);
  }

  void triangle(Point first, Point second, Point third, Color fill) override {
    cairo_new_path(cairo_);
    for (const Point corner : {first, second, third}) line_to(corner);
    use(fill);
    cairo_fill(cairo_);
  }

  void text(Point at, std::string_view text, const TextStyle& style) override {
    const Point start = at - origin_ + Point{0, style.size * kBaselineBelowMiddle};
    use(style.color);
    if (!is_plain_latin(text)) return (pango_ ? *pango_ : pango_.emplace(cairo_)).show(start, text, style);
    const std::string terminated(text);
    cairo_set_font_face(cairo_, faces_[style.is_strong ? 1 : 0]);
    cairo_set_font_size(cairo_, style.size);
    cairo_text_extents_t extents{};
    if (style.is_centred) cairo_text_extents(cairo_, terminated.c_str(), &extents);
    cairo_move_to(cairo_, start.x - extents.x_advance / 2, start.y);
    cairo_show_text(cairo_, terminated.c_str());
  }

 private:
  void use(Color color) {
    cairo_set_source_rgba(cairo_, color.red / 255.0, color.green / 255.0, color.blue / 255.0, color.alpha / 255.0);
  }
  void line_to(Point point) { cairo_line_to(cairo_, point.x - origin_.x, point.y - origin_.y); }

  void stroke(const Stroke& style) {
    constexpr std::array kDashes = {5.0, 4.0};
    if (style.color.alpha == 0) return cairo_new_path(cairo_);
    use(style.color);
    cairo_set_line_width(cairo_, style.width);
    cairo_set_dash(cairo_, kDashes.data(), style.is_dashed ? 2 : 0, 0);
    cairo_stroke(cairo_);
  }

  cairo_t* cairo_;
  Point origin_;
  std::optional<PangoText> pango_;
  std::array<cairo_font_face_t*, 2> faces_ = {
      cairo_toy_font_face_create("Inter", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL),
      cairo_toy_font_face_create("Inter Medium", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL)};
};

std::string draw_png(const Sheet& sheet, double scale, const std::stop_token& stop) {
  const Rect& bounds = sheet.bounds;
  const Point size = bounds.size() * scale;
  const double room =
      std::min(kLongestPngSide / std::max(size.x, size.y), std::sqrt(kMostPngPixels / (size.x * size.y)));
  if (room < 1) {
    throw FormatError(fmt::format("it would be {:.0f} by {:.0f} pixels; use a scale below {:.2g}, or SVG", size.x,
                                  size.y, 0.95 * room * scale));
  }
  const int width = std::max(1, static_cast<int>(std::ceil(size.x)));
  const int height = std::max(1, static_cast<int>(std::ceil(size.y)));
  const int band_height = std::clamp(kBandPixels / width, 1, std::min(height, 2048));
  std::vector<uint32_t> band(static_cast<size_t>(width) * band_height);
  return encode_png(width, height, [&](int y) {
    for (int x = 0; y % band_height == 0 && x < width; x += kTileWidth) {
      if (stop.stop_requested()) throw Cancelled();
      const int tile_width = std::min(kTileWidth, width - x);
      const Surface tile(cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(&band[x]),
                                                             CAIRO_FORMAT_RGB24, tile_width, band_height, width * 4),
                         cairo_surface_destroy);
      const Rect visible = Rect::at(bounds.corner() + Point{1.0 * x, 1.0 * y} * (1 / scale),
                                    Point{1.0 * tile_width, 1.0 * band_height} * (1 / scale));
      CairoPainter(tile.get(), visible.corner(), scale).draw(sheet, visible);
      cairo_surface_flush(tile.get());
    }
    return &band[static_cast<size_t>(y % band_height) * width];
  });
}

std::string draw_pdf(const Sheet& sheet) {
  const Rect& bounds = sheet.bounds;
  const double scale = std::min(0.75, kLargestPdfPage / std::max(bounds.width(), bounds.height()));
  std::string pdf;
  const auto append = [](void* text, const unsigned char* data, unsigned size) {
    static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(data), size);
    return CAIRO_STATUS_SUCCESS;
  };
  const Surface page(cairo_pdf_surface_create_for_stream(append, &pdf, bounds.width() * scale, bounds.height() * scale),
                     cairo_surface_destroy);
  // Otherwise Cairo stamps the file with the present time.
  cairo_pdf_surface_set_metadata(page.get(), CAIRO_PDF_METADATA_CREATE_DATE, "2000-01-01T00:00:00Z");
  CairoPainter(page.get(), bounds.corner(), scale).draw(sheet, bounds);
  cairo_surface_finish(page.get());
  if (cairo_surface_status(page.get()) != CAIRO_STATUS_SUCCESS)
    throw FormatError(cairo_status_to_string(cairo_surface_status(page.get())));
  return pdf;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const CairoWriters kTracescopeCairoWriters{draw_png, draw_pdf};

}  // namespace tracescope::inline viz
