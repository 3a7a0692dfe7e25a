#include "viz/export/svg_export.h"

#include <bit>
#include <cmath>
#include <map>

#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {
namespace {

/// Each distinct look becomes a CSS class, which halves the size of a large picture.
class SvgPainter : public Painter {
 public:
  explicit SvgPainter(Point origin) : origin_(origin) {}

  void rectangle(const Rect& rect, double radius, Color fill, const Stroke& outline) override {
    open_element("rect", {fill, outline, {}});
    attribute("x", rect.left - origin_.x);
    attribute("y", rect.top - origin_.y);
    attribute("width", rect.width());
    attribute("height", rect.height());
    if (radius > 0) attribute("rx", radius);
    body_ += "/>\n";
  }

  void path(std::span<const Point> path, const Stroke& stroke) override { shape(path, 'C', {{}, stroke, {}}); }

  void triangle(Point first, Point second, Point third, Color fill) override {
    shape(std::array{first, second, third}, 'L', {fill, {}, {}});
  }

  void text(Point at, std::string_view text, const TextStyle& style) override {
    // Not every viewer honours dominant-baseline, so the baseline is worked out here.
    open_element("text", {style.color, {}, style});
    attribute("x", at.x - origin_.x);
    attribute("y", at.y - origin_.y + style.size * kBaselineBelowMiddle);
    body_ += '>';
    for (const char byte : text) {
      switch (byte) {
        case '<': body_ += "&lt;"; break;
        case '>': body_ += "&gt;"; break;
        case '&': body_ += "&amp;"; break;
        default: body_ += byte;
      }
    }
    body_ += "</text>\n";
  }

  std::string finish(Point size) {
    const std::string width = number(size.x);
    const std::string height = number(size.y);
    std::string head = R"(<?xml version="1.0" encoding="UTF-8"?>)"
                       "\n"
                       R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" +
                       width + "\" height=\"" + height + "\" viewBox=\"0 0 " + width + " " + height +
                       "\" font-family=\"Inter, Helvetica, Arial, sans-serif\">\n<style>\n" + styles_ + "</style>\n";
    body_.insert(0, head);
    body_ += "</svg>\n";
    return std::move(body_);
  }

 private:
  struct Look {
    Color fill;
    Stroke stroke;
    TextStyle text;

    auto key() const {
      return std::tuple(std::bit_cast<uint32_t>(fill), std::bit_cast<uint32_t>(stroke.color), stroke.width,
                        stroke.is_dashed, text.size, text.is_strong, text.is_centred);
    }
  };

  /// To a tenth, whatever the locale.
  static void append_number(std::string& text, double value) {
    const auto tenths = static_cast<uint64_t>(std::floor(std::abs(value) * 10 + 0.5));
    // From the last digit backwards, which spares counting them first.
    std::array<char, 24> digits;
    char* first = digits.data() + digits.size();
    if (tenths % 10 != 0) {
      *--first = static_cast<char>('0' + tenths % 10);
      *--first = '.';
    }
    uint64_t rest = tenths / 10;
    do {
      *--first = static_cast<char>('0' + rest % 10);
      rest /= 10;
    } while (rest != 0);
    if (value < 0 && tenths > 0) *--first = '-';
    text.append(first, digits.data() + digits.size() - first);
  }

  static std::string number(double value) {
    std::string text;
    append_number(text, value);
    return text;
  }

  static std::string declarations(const Look& look) {
    std::string css = "fill:" + (look.fill.alpha > 0 ? look.fill.hex() : "none");
    if (look.fill.alpha > 0 && look.fill.alpha < 255) css += ";fill-opacity:" + number(look.fill.alpha / 255.0);
    if (look.stroke.color.alpha > 0)
      css += ";stroke:" + look.stroke.color.hex() + ";stroke-width:" + number(look.stroke.width);
    if (look.stroke.is_dashed) css += ";stroke-dasharray:5 4";
    if (look.text.size > 0) css += ";font-size:" + number(look.text.size) + "px";
    if (look.text.is_strong) css += ";font-weight:500";
    if (look.text.is_centred) css += ";text-anchor:middle";
    return css;
  }

  void open_element(std::string_view name, const Look& look) {
    const auto [entry, is_new] = classes_.try_emplace(look.key());
    if (is_new) {
      entry->second = "s" + std::to_string(classes_.size());
      styles_ += "." + entry->second + "{" + declarations(look) + "}\n";
    }
    body_.append("<").append(name).append(" class=\"").append(entry->second).append("\"");
  }

  void attribute(std::string_view name, double value) {
    body_.append(" ").append(name).append("=\"");
    append_number(body_, value);
    body_ += '"';
  }

  void shape(std::span<const Point> points, char command, const Look& look) {
    open_element("path", look);
    body_ += " d=\"";
    for (size_t index = 0; index < points.size(); ++index) {
      body_ += index == 0 ? 'M' : (index == 1 ? command : ' ');
      append_number(body_, points[index].x - origin_.x);
      body_ += ',';
      append_number(body_, points[index].y - origin_.y);
    }
    body_ += "\"/>\n";
  }

  Point origin_;
  std::string body_;
  std::string styles_;
  std::map<std::tuple<uint32_t, uint32_t, double, bool, double, bool, bool>, std::string> classes_;
};

}  // namespace

std::string to_svg(const Sheet& sheet) {
  SvgPainter painter(sheet.bounds.corner());
  painter.rectangle(sheet.bounds, 0, sheet.background, {});
  sheet.paint(painter, sheet.bounds);
  return painter.finish(sheet.bounds.size());
}

}  // namespace tracescope::inline viz
