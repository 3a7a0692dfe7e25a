#include "app/workspace/export/course_site.h"

#include <fmt/format.h>

#include <map>

#include "app/workspace/export/html_export.h"
#include "app/workspace/script/lesson_run.h"
#include "formats/system/file_io.h"

namespace tracescope::inline app {
namespace {

std::string page_name(size_t position, std::string_view variant = "") {
  return fmt::format("lesson-{:02}{}.html", position + 1, variant);
}

}  // namespace

void write_course_site(const std::vector<std::filesystem::path>& scripts, const std::filesystem::path& folder) {
  Placer placer;
  std::map<std::string, std::string> pages;
  CoursePage index{"What tf.function does: the lessons"};
  for (size_t position = 0; position < scripts.size(); ++position) {
    const std::filesystem::path& script = scripts[position];
    const Lesson lesson = read_lesson(script);
    CoursePage page{fmt::format("Lesson {} of {}: {}", position + 1, scripts.size(), lesson.title), &lesson};
    page.neighbours.push_back({"All lessons", "index.html"});
    if (position > 0) page.neighbours.push_back({"Previous lesson", page_name(position - 1)});
    if (position + 1 < scripts.size()) page.neighbours.push_back({"Next lesson", page_name(position + 1)});
    const auto add_extra = [&](const std::string& what, const std::shared_ptr<const Document>& document) {
      CoursePage extra{lesson.title + ": the " + what, nullptr, page.neighbours};
      extra.neighbours.insert(extra.neighbours.begin(), {"Back to the lesson", page_name(position)});
      page.extras.push_back({"Open the " + what, page_name(position, "-" + what)});
      pages[page.extras.back().file] = to_html(extra, document, placer);
    };
    if (!lesson.recording.empty()) add_extra("recording", open_document(script.parent_path() / lesson.recording));
    if (!lesson.solutions.empty()) add_extra("solution", run_lesson_script(script, lesson, true));
    pages[page_name(position)] = to_html(page, run_lesson_script(script, lesson, false), placer);
    index.extras.push_back({fmt::format("{}. {}", position + 1, lesson.title), page_name(position)});
  }
  pages["index.html"] = to_html(index, nullptr, placer);
  std::error_code reported_by_write;
  for (const auto& [name, content] : pages) {
    const std::filesystem::path path = folder / name;
    if (std::filesystem::exists(std::filesystem::symlink_status(path, reported_by_write)) &&
        !is_course_page(read_file(path).view()))
      throw FileError(path.string(), "it is not a page of the lessons, so it is kept; choose another folder");
  }
  std::filesystem::create_directories(folder, reported_by_write);
  for (const auto& [name, content] : pages) write_file(folder / name, content);
}

}  // namespace tracescope::inline app
