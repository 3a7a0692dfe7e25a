#include "viz/export/cairo/pango_text.h"

#include <pango/pangocairo.h>

#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {

PangoText::PangoText(cairo_t* cairo) : cairo_(cairo), layout_(pango_cairo_create_layout(cairo), g_object_unref) {
  pango_context_set_round_glyph_positions(pango_layout_get_context(layout_.get()), FALSE);
  // As in SVG, a label runs from left to right whatever its first letter is.
  pango_layout_set_auto_dir(layout_.get(), FALSE);
  pango_layout_set_single_paragraph_mode(layout_.get(), TRUE);
}

void PangoText::show(Point at, std::string_view text, const TextStyle& style) {
  const std::unique_ptr<PangoFontDescription, decltype(&pango_font_description_free)> font(pango_font_description_new(),
                                                                                           pango_font_description_free);
  pango_font_description_set_family_static(font.get(), "Inter,sans-serif");
  pango_font_description_set_weight(font.get(), style.is_strong ? PANGO_WEIGHT_MEDIUM : PANGO_WEIGHT_NORMAL);
  pango_font_description_set_absolute_size(font.get(), style.size * PANGO_SCALE);
  pango_layout_set_font_description(layout_.get(), font.get());
  pango_layout_set_text(layout_.get(), text.data(), static_cast<int>(text.size()));

  PangoLayoutLine* const line = pango_layout_get_line_readonly(layout_.get(), 0);
  PangoRectangle extents{};
  pango_layout_line_get_extents(line, nullptr, &extents);
  const double natural_width = pango_units_to_double(extents.width);
  if (natural_width <= 0) return;
  const double width = std::min(natural_width, text_width(text, style.size) + style.size / 2);
  cairo_save(cairo_);
  cairo_translate(cairo_, at.x - (style.is_centred ? width / 2 : 0), at.y);
  cairo_scale(cairo_, width / natural_width, 1);
  cairo_move_to(cairo_, 0, 0);
  pango_cairo_show_layout_line(cairo_, line);
  cairo_restore(cairo_);
}

}  // namespace tracescope::inline viz
