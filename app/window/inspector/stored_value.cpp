#include "app/window/inspector/stored_value.h"

#include "app/window/platform/platform.h"
#include "app/workspace/document/op_details.h"
#include "app/workspace/document/weight_list.h"
#include "engine/loading/weight_reader.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline app {

StoredValue::StoredValue() : worker_(Platform::wake) {}

void StoredValue::show(const Picture& picture, OpId op) {
  worker_.cancel();
  name_ = origin_ = failure_ = "";
  value_ = {};
  op_ = op;
  view_.take_over({});
  if (op == kNoOp || picture.comparison() != nullptr) return;
  const std::shared_ptr<const Outline>& outline = picture.scene()->outline;
  const WeightId weight = outline->facts().weight_of(op);
  if (weight == kNoWeight && !outline->flat().traits(op).is_constant) return;
  name_ = shown_name(weight != kNoWeight ? outline->facts().weights()[weight].name : outline->flat().node(op).name);

  worker_.submit("Reading…", [this, op, weight, outline, document = picture.document(), entry = *picture.entry(),
                              files = picture.mapped_files(), as_real = shows_real_](const std::stop_token&) {
    MappingScope::rely_on(files);
    // A new reader each time sees the checkpoint as it is now, and keeps none of it in memory.
    WeightReader reader(source_of_entry(*document, entry), outline->facts());
    const bool is_quantised = weight != kNoWeight && reader.is_quantised(weight);
    const auto read = as_real ? &WeightReader::read_real : &WeightReader::read;
    const Array value = weight != kNoWeight ? (reader.*read)(weight) : read_constant(outline->flat(), op);
    TensorView measured;
    measured.look_at(value);
    return [this, value, measured, is_quantised, origin = reader.origin()] {
      is_quantised_ = is_quantised;
      value_ = value;
      origin_ = origin;
      view_.take_over(measured);
      // The table finds its size only in a second frame.
      Platform::wake();
    };
  });
}

void StoredValue::draw(const Ui& ui) {
  try {
    worker_.finish_pending();
  } catch (const std::exception& failure) {
    failure_ = printable(shortened(failure.what(), 600));
  }
  if (name_.empty()) return;
  ui.heading("Value");
  if (!failure_.empty()) {
    ui.wrapped("None to show: " + failure_ + ".", ui.palette.muted_text);
    return ui.probe.fact("no-value", failure_);
  }
  if (!value_.has_value()) return ui.muted(worker_.activity());
  ui.wrapped(name_ + "  " + value_.type().to_string());
  ui.probe.fact("stored-value", name_);
  if (!origin_.empty()) ui.wrapped("From " + origin_, ui.palette.muted_text);
  ui.probe.fact("value-origin", origin_);
  if (is_quantised_) {
    const bool is_toggled = ImGui::Checkbox("As the real numbers that it stands for", &shows_real_);
    ui.probe.last_item("as-real");
    ui.probe.fact("value-dtype", std::string(dtype_name(value_.dtype())));
    if (is_toggled) return show(ui.picture, op_);
  }
  value_.size() > 0 ? view_.draw(ui, value_) : ui.muted("It has no elements.");
  if (ui.link("Save as .npy")) {
    std::string file = name_ + ".npy";
    std::ranges::replace(file, '/', '_');
    save_dialog_.show("", file);
  }
  if (const auto path = save_dialog_.draw(ui)) ui.workspace.exports().save_tensor(*path, value_);
}

}  // namespace tracescope::inline app
