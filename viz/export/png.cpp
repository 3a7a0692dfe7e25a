#include "viz/export/png.h"

#include <png.h>

#include <memory>

#include "formats/system/error.h"

namespace tracescope::inline viz {

std::string encode_png(int width, int height, const std::function<const uint32_t*(int)>& row) {
  // libpng lets its error handler leave by any means but returning.
  const auto fail = [](png_structp /*writer*/, png_const_charp message) { throw FormatError(message); };
  png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, nullptr);
  png_infop info = png_create_info_struct(writer);
  const std::shared_ptr<void> cleanup(nullptr, [&](void* /*nothing*/) { png_destroy_write_struct(&writer, &info); });
  if (info == nullptr) throw std::bad_alloc();

  std::string png;
  const auto append = [](png_structp source, png_bytep data, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(source))->append(reinterpret_cast<const char*>(data), size);
  };
  png_set_write_fn(writer, &png, append, [](png_structp /*writer*/) {});
  png_set_IHDR(writer, info, width, height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  // Flat colours compress well enough without trying every filter on every row.
  png_set_filter(writer, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_write_info(writer, info);
  png_set_filler(writer, 0, PNG_FILLER_AFTER);
  png_set_bgr(writer);
  for (int y = 0; y < height; ++y) png_write_row(writer, reinterpret_cast<png_const_bytep>(row(y)));
  png_write_end(writer, info);
  return png;
}

}  // namespace tracescope::inline viz
