#include "formats/archive/unpacker.h"

#include <nlohmann/json.hpp>

#include <array>

#include "formats/reader/graph_draft.h"
#include "formats/system/child_process.h"
#include "formats/system/error.h"
#include "formats/system/system.h"

namespace tracescope::inline formats {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatienceForListing = 10s;
constexpr auto kPatienceForData = 1h;

std::unique_ptr<ChildProcess> start_unpacker(std::vector<std::string> arguments, bool leads_group) {
  arguments.insert(arguments.begin(), (program_folder() / "tracescope-unpack").string());
  try {
    return std::make_unique<ChildProcess>(arguments,
                                          ChildProcess::Options{.has_channel = true, .leads_group = leads_group});
  } catch (const std::system_error& error) {
    throw FormatError(arguments[0] + " is needed to read it, and cannot start: " + error.code().message());
  }
}

/// An answer starts with '+', or with '-' if it is the cause of a failure. It ends with '.' if it is whole.
std::string answer_of(ChildProcess& child, std::chrono::seconds patience, bool child_stays) {
  std::string answer;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (child.receive(answer)) {
    if (std::chrono::steady_clock::now() > deadline) throw FormatError("it is damaged: reading it does not end");
    ChildProcess::wait_for_output(std::array<const ChildProcess*, 1>{&child}, 100ms);
  }
  if ((!child_stays && child.wait({})) || !answer.ends_with('.'))
    throw FormatError("it is damaged: its library gave up on it");
  answer.pop_back();
  if (!answer.starts_with('+')) throw FormatError(answer.erase(0, 1));
  return answer.erase(0, 1);
}

std::string ask_unpacker(std::vector<std::string> arguments, std::chrono::seconds patience) {
  return answer_of(*start_unpacker(std::move(arguments), false), patience, false);
}

std::optional<Bytes> part_at(const Bytes& content, const nlohmann::json& entry) {
  if (!entry.contains("offset")) return std::nullopt;
  const auto offset = entry["offset"].get<size_t>();
  const auto size = entry["size"].get<size_t>();
  if (offset > content.size() || size > content.size() - offset) throw FormatError("it is cut short");
  return content.slice(content.view().substr(offset, size));
}

}  // namespace

std::vector<ArchiveMember> list_zip(const std::filesystem::path& path, const Bytes& content) {
  std::vector<ArchiveMember> members;
  for (const auto& entry : nlohmann::json::from_msgpack(ask_unpacker({"members", path.string()}, kPatienceForListing)))
    members.push_back({entry["name"].get<std::string>(), part_at(content, entry)});
  return members;
}

std::shared_ptr<const ScratchFolder> unpack(const std::filesystem::path& archive) {
  struct Unpacked {
    // It comes first so that it is ended last, and can finish a removal that this process only began.
    std::unique_ptr<ChildProcess> helper;
    ScratchFolder folder;
  };
  const auto unpacked = std::make_shared<Unpacked>();
  // In a group of its own, the helper outlives a signal to this program's group.
  unpacked->helper = start_unpacker({"unpack", archive.string(), unpacked->folder.path().string()}, true);
  answer_of(*unpacked->helper, kPatienceForData, true);
  return {unpacked, &unpacked->folder};
}

Hdf5File list_hdf5(const std::filesystem::path& path, const Bytes& whole, const Bytes& part) {
  const std::vector<std::string> request = {"hdf5", std::filesystem::absolute(path).string(),
                                            std::to_string(part.view().data() - whole.view().data()),
                                            std::to_string(part.size())};
  Hdf5File file;
  try {
    const auto listing = nlohmann::json::from_msgpack(ask_unpacker(request, kPatienceForListing));
    file.model_config = listing["model_config"].get<std::string>();
    file.keras_version = listing["keras_version"].get<std::string>();
    file.backend = listing["backend"].get<std::string>();
    file.layer_names = listing["layer_names"].get<std::vector<std::string>>();
    for (const auto& entry : listing["datasets"]) {
      const TensorType type{dtype_from_name(entry["dtype"].get<std::string>()).value_or(DType::kInvalid),
                            entry["shape"].get<Dims>()};
      const std::string name = entry["name"].get<std::string>();
      const std::optional<Bytes> elements = part_at(part, entry);
      const auto read_through_library = [type, request, name] {
        std::vector<std::string> for_dataset = request;
        for_dataset.push_back(name);
        return packed_tensor(type, Bytes(ask_unpacker(for_dataset, kPatienceForData))).read();
      };
      file.datasets.emplace_back(name,
                                 elements ? packed_tensor(type, *elements) : ForeignTensor{type, read_through_library});
    }
  } catch (const FormatError& error) {
    throw FormatError(std::string("this HDF5 file cannot be read: ") + error.what());
  }
  return file;
}

}  // namespace tracescope::inline formats
