#include "app/window/widgets/text_editor.h"

#include <doctest/doctest.h>

#include <functional>
#include <random>

#include "formats/system/text.h"

namespace tracescope {
namespace {

TextEditor editor_with(const std::string& text, size_t from, size_t to) {
  TextEditor editor;
  editor.reset(text);
  editor.place(from, false);
  editor.place(to, true);
  return editor;
}

TEST_CASE("a block is indented and commented by the lines that the selection touches") {
  TextEditor editor = editor_with("a\n\n  b\nc\n", 0, 7);
  editor.indent();
  CHECK(editor.text() == "    a\n\n      b\nc\n");
  editor.toggle_comment();
  CHECK(editor.text() == "    # a\n\n    #   b\nc\n");
  editor.toggle_comment();
  editor.unindent();
  CHECK(editor.text() == "a\n\n  b\nc\n");
  editor = editor_with("if a:\n\tif b:", 12, 12);
  editor.break_line();
  CHECK(editor.text() == "if a:\n\tif b:\n\t\t");
}

TEST_CASE("typing is undone a word at a time") {
  TextEditor editor;
  for (const char letter : std::string_view("return x_1 + 25")) editor.type(std::string(1, letter));
  for (const char* expected : {"return x_1 + ", "return ", ""}) {
    editor.undo();
    CHECK(editor.text() == expected);
  }
}

TEST_CASE("whatever is done to a text keeps it valid, and can be undone and done again") {
  std::mt19937 random(7);
  const auto any_move = [&] { return static_cast<TextEditor::Move>(random() % 10); };
  const std::string first = "def é():\n    return '😀'\n\n# è\n";
  TextEditor editor;
  const std::vector<std::function<void()>> actions = {
      [&] { editor.type(random() % 2 == 0 ? "é" : " "); },
      [&] { editor.paste("x\n y"); },
      [&] { editor.move(any_move(), random() % 2 == 0); },
      [&] { editor.move(any_move(), false); },
      [&] { editor.erase(any_move()); },
      [&] { editor.erase(TextEditor::Move::kLeft); },
      [&] { editor.replace_all(random() % 2 == 0 ? "def è" : "©\n"); },
      [&] { editor.find("È", editor.cursor(), random() % 2 == 0); },
      [&] { editor.select_word(); },
      [&] { editor.break_line(); },
      [&] { editor.indent(); },
      [&] { editor.unindent(); },
      [&] { editor.toggle_comment(); },
      [&] { editor.undo(); },
  };
  constexpr int kActions = 25;
  for (int round = 0; round < 1000; ++round) {
    editor.reset(first);
    for (int count = 0; count < kActions; ++count) {
      actions[random() % actions.size()]();
      REQUIRE(printable(editor.text(), true) == editor.text());
    }
    editor.type("z");
    const std::string last = editor.text();
    for (int count = 0; count <= kActions; ++count) editor.undo();
    REQUIRE(editor.text() == first);
    for (int count = 0; count <= kActions; ++count) editor.redo();
    REQUIRE(editor.text() == last);
  }
}

}  // namespace
}  // namespace tracescope
