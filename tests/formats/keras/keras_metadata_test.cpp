#include "formats/keras/keras_metadata.h"

#include "formats/system/error.h"
#include "formats/wire/wire.h"
#include "tests/support.h"

namespace tracescope {
namespace {

std::string keras_object(std::string_view path, std::string_view kind, std::string_view description) {
  std::string object;
  append_bytes_field(object, 3, path);
  append_bytes_field(object, 4, kind);
  append_bytes_field(object, 5, description);
  std::string metadata;
  append_bytes_field(metadata, 1, object);
  return metadata;
}

TEST_CASE("Keras metadata gives layers' classes and plain settings by name") {
  const ModelNotes notes = read_keras_metadata(
      keras_object("root", "_tf_keras_layer", R"({"name": "block", "class_name": "Custom>Block"})") +
      keras_object("root.stem", "_tf_keras_layer",
                   R"({"name": "stem", "class_name": "Conv2D", "config": {"name": "stem", "filters": 8, "bias": null,
                       "kernel_size": {"class_name": "__tuple__", "items": [3, 3]}, "initializer": {"config": {}}}})"));
  REQUIRE(notes.layers.size() == 2);
  CHECK(notes.layers[0].type == "Block");
  CHECK(notes.layers[0].is_model);
  CHECK(notes.layers[1].name == "stem");
  CHECK(!notes.layers[1].is_model);
  CHECK(notes.layers[1].settings == decltype(LayerNote::settings){{"filters", "8"}, {"kernel_size", "(3, 3)"}});
}

TEST_CASE("Keras metadata says nothing of a name that unlike layers share") {
  CHECK(read_keras_metadata(keras_object("root.a", "_tf_keras_layer", R"({"name": "x", "class_name": "Dense"})") +
                            keras_object("root.b", "_tf_keras_layer", R"({"name": "x", "class_name": "Add"})"))
            .layers.empty());
}

TEST_CASE("Keras metadata that is cut short is refused") {
  const std::string whole = keras_object("root", "_tf_keras_layer", R"({"name": "x"})");
  CHECK_THROWS_AS((void)read_keras_metadata(whole.substr(0, whole.size() - 1)), FormatError);
}

}  // namespace
}  // namespace tracescope
