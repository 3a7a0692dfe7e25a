#include "app/workspace/export_queue.h"

#include "app/workspace/document/output_guard.h"
#include "formats/system/file_io.h"
#include "formats/values/npy.h"

namespace tracescope::inline app {

void ExportQueue::export_view(const Picture& picture, const std::filesystem::path& path, ExportOptions options) {
  if (!picture.scene()) return;
  options.set_source(picture.document(), *picture.entry());
  add("Exporting", path,
      [path, options = std::move(options), scene = picture.scene(), inputs = inputs_(),
       mapped_files = picture.mapped_files()](const std::stop_token& stop) {
        MappingScope::rely_on(mapped_files);
        check_export_target(path, inputs);
        Placer placer;
        export_file(path, scene->outline, scene->view, options, placer, stop);
      });
}

void ExportQueue::save_tensor(const std::filesystem::path& path, const Array& value) {
  add("Saving", path, [path, value, inputs = inputs_()](const std::stop_token& stop) {
    check_spares_inputs_and_models(path, inputs);
    const std::string content = write_npy(value);
    if (!stop.stop_requested()) write_file(path, content);
  });
}

void ExportQueue::add(std::string activity, std::filesystem::path path, Write write) {
  messages_.notice.clear();
  waiting_.push_back({std::move(activity), std::move(path), std::move(write)});
  start_next();
}

void ExportQueue::update() {
  try {
    worker_.finish_pending();
  } catch (const std::exception& failure) {
    messages_.report(failure);
    ++failure_count_;
  }
  start_next();
}

void ExportQueue::cancel() {
  if (!worker_.activity().empty()) messages_.notice = "Cancelled writing " + printable(being_written_.string());
  worker_.cancel();
  start_next();
}

std::string ExportQueue::activity() const {
  return worker_.activity() + (waiting_.empty() ? "" : " (" + with_commas(std::ssize(waiting_)) + " more waiting)");
}

void ExportQueue::start_next() {
  if (waiting_.empty() || !worker_.activity().empty()) return;
  Request next = std::move(waiting_.front());
  waiting_.pop_front();
  being_written_ = next.path;
  worker_.submit(std::move(next.activity),
                 [this, path = std::move(next.path), write = std::move(next.write)](const std::stop_token& stop) {
                   write(stop);
                   return [this, path] { messages_.note_written(path); };
                 });
}

}  // namespace tracescope::inline app
