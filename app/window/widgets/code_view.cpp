// ImGui's text box has editing and undo but one colour. So its own text is invisible, and ours is drawn beneath it.

#include "app/window/widgets/code_view.h"

#include <fmt/format.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "app/window/platform/imgui_versions.h"
#include "app/window/platform/input.h"
#include "formats/support/line_ends.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

constexpr std::string_view kKeywords =
    " and as assert break class continue def del elif else except False finally for from global if import in is lambda "
    "None nonlocal not or pass raise return True try while with yield ";

float code_width(std::string_view text) {
  return ImGui::GetFont()->CalcTextSizeA(em(), FLT_MAX, 0, text.data(), text.data() + text.size()).x;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

/// Removes the first token from a line. A string that spans lines is coloured only on its first.
std::pair<std::string_view, Color> take_token(std::string_view& line, const Palette& palette) {
  const char first = line[0];
  size_t end = 1;
  Color color = palette.text;
  if (first == '#') {
    end = line.size();
    color = palette.muted_text;
  } else if (first == '"' || first == '\'') {
    while (end < line.size() && line[end] != first) end += line[end] == '\\' ? 2 : 1;
    ++end;
    color = palette.incoming;
  } else if (is_in_word(first) || first == '@') {
    const bool is_special = first == '@' || std::isdigit(static_cast<unsigned char>(first)) != 0;
    while (end < line.size() && (is_in_word(line[end]) || (is_special && line[end] == '.'))) ++end;
    if (is_special) color = palette.outgoing;
    if (kKeywords.find(fmt::format(" {} ", line.substr(0, end))) != std::string_view::npos) color = palette.accent;
  }
  const std::string_view token = line.substr(0, end);
  line.remove_prefix(token.size());
  return {token, color};
}

/// While it lives, a text box copies characters and not their stand-ins, and the other way round when it pastes.
class ClipboardTranslation {
 public:
  explicit ClipboardTranslation(StandIns& stand_ins) : stand_ins_(stand_ins) {
    current = this;
    clipboard_reader() = [](auto* context) {
      const char* const text = current->read_(context);
      current->pasted_ = current->stand_ins_.hide(with_line_feeds_only(text != nullptr ? text : ""));
      return current->pasted_.c_str();
    };
    clipboard_writer() = [](auto* context, const char* text) {
      current->write_(context, current->stand_ins_.restore(text).c_str());
    };
  }
  ~ClipboardTranslation() {
    clipboard_reader() = read_;
    clipboard_writer() = write_;
    current = nullptr;
  }
  ClipboardTranslation(const ClipboardTranslation&) = delete;
  ClipboardTranslation& operator=(const ClipboardTranslation&) = delete;

 private:
  static inline ClipboardTranslation* current = nullptr;

  StandIns& stand_ins_;
  std::remove_reference_t<decltype(clipboard_reader())> read_ = clipboard_reader();
  std::remove_reference_t<decltype(clipboard_writer())> write_ = clipboard_writer();
  std::string pasted_;
};

}  // namespace

/// Tab gives spaces, and a new line keeps the indentation.
int CodeView::on_edit(ImGuiInputTextCallbackData* data) {
  CodeView& self = *static_cast<CodeView*>(data->UserData);
  const std::string_view before(data->Buf, data->CursorPos);
  const bool has_typed_one = data->BufTextLen == self.length_ + 1 && data->CursorPos == self.cursor_ + 1;
  if (has_typed_one && before.ends_with('\t')) {
    data->DeleteChars(data->CursorPos - 1, 1);
    data->InsertChars(data->CursorPos, "    ");
  } else if (has_typed_one && before.ends_with('\n') && before.size() > 1) {
    const std::string_view line = before.substr(before.rfind('\n', before.size() - 2) + 1);
    data->InsertChars(data->CursorPos,
                      std::string(line.find_first_not_of(' ') + (line.ends_with(":\n") ? 4 : 0), ' ').c_str());
  }
  self.cursor_ = data->CursorPos;
  self.length_ = data->BufTextLen;
  return 0;
}

int32_t CodeView::draw_lines(const Toolkit& ui, std::span<const std::string_view> lines, ImVec2 corner, float gutter,
                             const Marks& marks) const {
  constexpr size_t kLongestLine = 2000;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const auto first = static_cast<int32_t>(ImGui::GetScrollY() / em());
  const auto end =
      std::min<int64_t>(std::ssize(lines), first + static_cast<int32_t>(ImGui::GetWindowHeight() / em()) + 2);
  int32_t clicked = 0;
  for (int32_t number = first + 1; number <= end; ++number) {
    const ImVec2 start(corner.x, corner.y + em(static_cast<float>(number - 1)));
    const ImVec2 far_end(ImGui::GetWindowPos().x + ImGui::GetWindowWidth(), start.y + em());
    if (number == marks.lit_line || number == marks.error_line)
      list.AddRectFilled(
          start, far_end,
          packed(ui.palette.panel.mixed_with(number == marks.error_line ? ui.palette.error : ui.palette.accent, 0.22)));
    const int64_t op_count = marks.op_count ? marks.op_count(number) : 0;
    list.AddText(start, packed(op_count > 0 ? ui.palette.accent : ui.palette.muted_text),
                 fmt::format("{:4}", number).c_str());
    if (marks.op_count) ui.probe.place(fmt::format("source:{}", number), {start.x + gutter / 2, start.y + em(0.5F)});
    const bool takes_pointer = ImGui::IsWindowHovered() && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
    if (op_count > 0 && takes_pointer && ImGui::IsMouseHoveringRect(start, {start.x + gutter, far_end.y})) {
      ImGui::SetTooltip("This line made %s. Click to go through them.", counted(op_count, "op").c_str());
      if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) clicked = number;
    }
    const bool is_skipped = number >= marks.skipped_lines.first && number < marks.skipped_lines.second;
    std::string_view rest = lines[number - 1].substr(0, kLongestLine);
    const std::string_view line = rest;
    float pen = start.x + gutter;
    while (!rest.empty()) {
      const auto [token, color] = take_token(rest, ui.palette);
      list.AddText({pen, start.y}, packed(color.mixed_with(ui.palette.panel, is_skipped ? 0.65 : 0)), token.data(),
                   token.data() + token.size());
      pen += code_width(token);
    }
    draw_stand_ins(ui, line, {start.x + gutter, start.y});
    std::string remark = marks.remark ? marks.remark(number) : "";
    if (is_skipped && number == marks.skipped_lines.first) remark = "skipped: Python does not run this";
    ui.fonts.require(remark);
    list.AddText({pen + em(), start.y}, packed(ui.palette.outgoing), remark.c_str());
  }
  return clicked;
}

/// Covers each with an empty frame, which names the character when it is pointed at.
void CodeView::draw_stand_ins(const Toolkit& ui, std::string_view line, ImVec2 start) const {
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view before = line.substr(0, line.size() - rest.size());
    const std::string_view character = take_character(rest);
    if (character.size() == 1) continue;
    std::string_view encoded = character;
    const std::optional<char32_t> original = stand_ins_.original_of(take_code_point(encoded));
    if (!original) {
      ui.fonts.require(character);
      continue;
    }
    const ImVec2 low(start.x + code_width(before), start.y);
    const ImVec2 high(low.x + code_width(character), start.y + em());
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(low, high, packed(ui.palette.panel));
    list.AddRect({low.x + 1, low.y + em(0.15F)}, {high.x - 1, high.y - em(0.15F)}, packed(ui.palette.outgoing));
    if (ImGui::IsMouseHoveringRect(low, high) && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup))
      ImGui::SetTooltip("U+%04X cannot be drawn here. It is kept as it is.", static_cast<unsigned>(*original));
  }
}

void CodeView::draw_cursor(const Toolkit& ui, std::string_view text, ImVec2 corner) {
  const std::string_view before = text.substr(0, cursor_);
  const ImVec2 at(corner.x + code_width(before.substr(before.rfind('\n') + 1)),
                  corner.y + em(static_cast<float>(std::ranges::count(before, '\n'))));
  ImGui::GetWindowDrawList()->AddRectFilled(at, {at.x + 1.5F, at.y + em()}, packed(ui.palette.text));
  if (std::exchange(shown_cursor_, cursor_) == cursor_) return;
  const ImVec2 inside(at.x - ImGui::GetWindowPos().x, at.y - ImGui::GetWindowPos().y);
  ImGui::SetScrollX(ImGui::GetScrollX() + std::min(inside.x - em(4), 0.0F) +
                    std::max(inside.x + em(3) - ImGui::GetWindowWidth(), 0.0F));
  ImGui::SetScrollY(ImGui::GetScrollY() + std::min(inside.y, 0.0F) +
                    std::max(inside.y + em(2) - ImGui::GetWindowHeight(), 0.0F));
}

bool CodeView::can_edit(const std::string& text) {
  if (judged_text_ != text) {
    StandIns trial;
    is_judged_text_editable_ = trial.restore(trial.hide(text)) == text;
    judged_text_ = text;
  }
  return is_judged_text_editable_;
}

void CodeView::take_up(const std::string& text) {
  if (text == text_) return;
  text_ = text;
  stand_ins_ = {};
  boxed_text_ = stand_ins_.hide(text);
  ++box_id_;
}

bool CodeView::draw_text_box(ImVec2 size, bool is_editable) {
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {0, 0});
  ImGui::PushStyleColor(ImGuiCol_Text, 0);
  ImGui::PushStyleColor(ImGuiCol_FrameBg, 0);
  ImGui::PushID(box_id_);
  if (is_typed_in_) {
    auto& typed = ImGui::GetIO().InputQueueCharacters;
    typed.resize(0);
    for (const char32_t character : Input::typed_text()) typed.push_back(stand_ins_.hide(character));
  }
  const ImGuiInputTextFlags flags = ImGuiInputTextFlags_CallbackAlways |
                                    (is_editable ? ImGuiInputTextFlags_AllowTabInput : ImGuiInputTextFlags_ReadOnly);
  // Escape would throw away everything typed since the box was entered.
  const auto before_escape = Input::pressed(Key::kEscape) ? std::optional(boxed_text_) : std::nullopt;
  const ClipboardTranslation translation(stand_ins_);
  const bool is_changed = ImGui::InputTextMultiline("##text", &boxed_text_, size, flags, on_edit, this);
  if (before_escape) boxed_text_ = *before_escape;
  is_typed_in_ = ImGui::IsItemActive();
  ImGui::PopID();
  ImGui::PopStyleColor(2);
  ImGui::PopStyleVar();
  return is_changed;
}

int32_t CodeView::draw(const Toolkit& ui, const std::string& text, const Edit& edit, const Marks& marks) {
  take_up(text);
  ui.fonts.push(Face::kMono, em());
  ImGui::BeginChild("code", {}, false, ImGuiWindowFlags_HorizontalScrollbar);
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float gutter = code_width("0000  ");
  std::vector<std::string_view> lines = split(boxed_text_, '\n');
  size_t longest = 0;
  for (const std::string_view line : lines) longest = std::max(longest, line.size());
  // It is as large as its text, so that it is this pane that scrolls.
  const ImVec2 size(
      std::max(code_width("0") * static_cast<float>(longest + 12), ImGui::GetContentRegionAvail().x - gutter),
      std::max(em(static_cast<float>(lines.size() + 3)), ImGui::GetContentRegionAvail().y));
  ImGui::SetCursorScreenPos({corner.x + gutter, corner.y});
  if (draw_text_box(size, edit != nullptr) && edit) {
    text_ = stand_ins_.restore(boxed_text_);
    edit(text_);
  }

  lines = split(boxed_text_, '\n');
  const int32_t clicked = draw_lines(ui, lines, corner, gutter, marks);
  if (is_typed_in_) draw_cursor(ui, boxed_text_, {corner.x + gutter, corner.y});
  // The pane has no size to scroll in before its first frame.
  if (!ImGui::IsWindowAppearing() && std::exchange(shown_line_, marks.lit_line) != marks.lit_line &&
      marks.lit_line > 0 && !is_typed_in_)
    scroll_to_row(marks.lit_line - 1, em());
  ImGui::EndChild();
  ImGui::PopFont();
  return clicked;
}

}  // namespace tracescope
