#pragma once

#include <stop_token>
#include <string>

#include "app/workspace/export/export_file.h"
#include "app/workspace/script/lesson.h"

namespace tracescope::inline app {

/// The page's markup, style and script, from assets/page. `@DATA@` stands for what it shows.
std::string_view page_template();

/// One offline page that starts at the view. Unless that is a scope or a focus, the page also has the options'
/// document's other traces and their history. It holds no absolute path. Throws FormatError, FileError or Cancelled.
std::string to_html(const std::shared_ptr<const Outline>& outline, const ViewState& view, const ExportOptions& options,
                    Placer& placer, const std::stop_token& stop);

struct PageLink {
  std::string text;
  std::string file;  ///< The name of a page in the same folder, which must need no escaping in an address.
};

/// What a page of a course has beside its run.
struct CoursePage {
  std::string title;
  const Lesson* lesson = nullptr;  ///< With one, the run is hidden until the reader asks for it.
  std::vector<PageLink> neighbours;
  std::vector<PageLink> extras;  ///< Listed after the lesson's text. Without a document, they are all that it shows.
};

/// Whether the text is a page of a course, of this release or an earlier one.
bool is_course_page(std::string_view text);

/// It has the whole run. `document` may be null. Throws as `to_html` does.
std::string to_html(const CoursePage& page, const std::shared_ptr<const Document>& document, Placer& placer);

}  // namespace tracescope::inline app
