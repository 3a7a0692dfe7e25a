#include "viz/export/cairo_export.h"

#include "formats/system/error.h"
#include "formats/system/system.h"

namespace tracescope::inline viz {
namespace {

const CairoWriters& cairo_writers() {
  try {
    return *static_cast<const CairoWriters*>(
        library_symbol(program_folder() / "tracescope-cairo.so", "kTracescopeCairoWriters"));
  } catch (const std::runtime_error& error) {
    throw FormatError(std::string("PNG and PDF need Cairo and Pango (") + error.what() + "); SVG does not");
  }
}

}  // namespace

std::string to_png(const Sheet& sheet, double scale, const std::stop_token& stop) {
  return cairo_writers().png(sheet, scale, stop);
}

std::string to_pdf(const Sheet& sheet) { return cairo_writers().pdf(sheet); }

}  // namespace tracescope::inline viz
