#include "formats/checkpoint/checkpoint.h"

#include <random>

#include "formats/checkpoint/model_files.h"
#include "formats/system/error.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("a checkpoint lists each tensor once, with its type, in either format") {
  for (const char* name : {"version1_partitions", "version1_first_format"}) {
    const Checkpoint checkpoint(data_file("models") / name / "model");
    CHECK(checkpoint.keys() == std::vector<std::string>{"grid", "words"});
    CHECK(checkpoint.type_of("grid").to_string() == "float32[100,4]");
    CHECK(checkpoint.type_of("words").to_string() == "string[2]");
  }
}

TEST_CASE("a checkpoint with a compressed index gives every tensor") {
  Checkpoint checkpoint(data_file("snappy_index") / "variables");
  REQUIRE(checkpoint.keys().size() > 1);
  for (const std::string& key : checkpoint.keys()) CHECK(checkpoint.read(key).type() == checkpoint.type_of(key));
}

TEST_CASE("a checkpoint's tensor that cannot be held is listed, and costs only itself") {
  Checkpoint checkpoint(data_file("models") / "saved_across_shards/model/variables/variables");
  const std::string odd = "unused/0/.ATTRIBUTES/VARIABLE_VALUE";
  CHECK(checkpoint.type_of(odd).to_string() == "complex128[]");
  check_contains(message_of<FileError>([&] { checkpoint.read(odd); }), "complex128 values are not supported");
  CHECK(checkpoint.read("unused/1/.ATTRIBUTES/VARIABLE_VALUE").number_at(0) == 7);
}

TEST_CASE("property: any slice of a checkpoint's tensor has the elements of that place") {
  Checkpoint checkpoint(data_file("models") / "saved_across_shards/model/variables/variables");
  const std::string key = "grid/.ATTRIBUTES/VARIABLE_VALUE";
  std::mt19937 random(1);
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  for (int round = 0; round < 50; ++round) {
    const int64_t top = below(100), rows = 1 + below(100 - top), left = below(3), columns = 1 + below(3 - left);
    std::vector<int64_t> expected;
    for (int64_t index = 0; index < rows * columns; ++index)
      expected.push_back((top + index / columns) * 3 + left + index % columns);
    const std::string slice = "100 3 " + std::to_string(top) + "," + std::to_string(rows) + ":" + std::to_string(left) +
                              "," + std::to_string(columns);
    CHECK(checkpoint.read(key, slice).to_integers() == expected);
  }
  check_contains(message_of<FileError>([&] { checkpoint.read(key, "100 3 99,2:-"); }), "outside its shape");
  check_contains(message_of<FileError>([&] { checkpoint.read(key, "300 0,2"); }), "the graph expects (300,)");
  check_contains(message_of<FileError>([&] { checkpoint.read(key, "100 3 0:-"); }), "not a shape and a slice");
}

TEST_CASE("an asset is read from the model's assets folder and from nowhere else") {
  const TemporaryFolder folder;
  const std::filesystem::path model = folder / "model";
  std::filesystem::create_directories(model / "assets/inner");
  folder.add("model/assets/inner/words", "inside");
  const std::filesystem::path other = folder.add("other", "outside");
  std::filesystem::create_symlink(other, model / "assets/link");
  std::filesystem::create_directory_symlink(folder / "", model / "assets/up");
  CHECK(read_asset_file(model, asset_path(model, "inner/words")) == "inside");
  for (const std::string& name :
       {std::string("../../other"), other.string(), std::string("link"), std::string("up/other")}) {
    for (const std::string& path : {name, asset_path(model, name)})
      check_contains(message_of<FileError>([&] { read_asset_file(model, path); }), "outside the model's assets folder");
  }
  std::filesystem::create_directory(folder / "linked");
  std::filesystem::create_directory_symlink(model / "assets", folder / "linked/assets");
  check_contains(message_of<FileError>([&] { read_asset_file(folder / "linked", "inner/words"); }), "leads out");
}

}  // namespace tracescope::testing
