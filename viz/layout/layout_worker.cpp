#include "viz/layout/layout_worker.h"

#include <cstring>
#include <system_error>

namespace tracescope::inline viz {

LayoutWorker::LayoutWorker(const std::filesystem::path& program) {
  try {
    process_ =
        std::make_unique<ChildProcess>(std::vector{program.string()}, ChildProcess::Options{.has_channel = true});
  } catch (const std::system_error&) {
    process_ = nullptr;
  }
}

bool LayoutWorker::send(std::span<const int32_t> encoded_job) {
  std::vector<int32_t> message = {static_cast<int32_t>(encoded_job.size())};
  message.insert(message.end(), encoded_job.begin(), encoded_job.end());
  // A job is far smaller than the channel's buffer, so it always fits.
  return process_ && process_->send({reinterpret_cast<const char*>(message.data()), message.size() * sizeof(int32_t)});
}

std::optional<Placement> LayoutWorker::receive() {
  if (!process_ || !process_->receive(received_)) return Placement();

  uint32_t words = 0;
  if (received_.size() < sizeof(words)) return std::nullopt;
  std::memcpy(&words, received_.data(), sizeof(words));
  if (received_.size() / sizeof(int32_t) <= words) return std::nullopt;
  Placement placement(words);
  if (words > 0) std::memcpy(placement.data(), received_.data() + sizeof(words), words * sizeof(int32_t));
  received_.clear();
  return placement;
}

}  // namespace tracescope::inline viz
