#include "viz/scene/scene_boxes.h"

#include "formats/system/error.h"
#include "viz/scene/box_content.h"

namespace tracescope::inline viz {

void describe_boxes(Scene& scene, const Routing& routing, const std::stop_token& stop) {
  const Outline& outline = *scene.outline;
  size_t visible_count = 0;
  for (ItemId id = 0; id < std::ssize(outline.items()); ++id) visible_count += routing.visible[id] == id ? 1 : 0;
  scene.boxes.reserve(visible_count);
  scene.box_of_item.resize(outline.items().size());
  for (ItemId id = 0; id < std::ssize(outline.items()); ++id) {
    if (routing.visible[id] != id) {
      scene.box_of_item[id] = scene.box_of_item[routing.visible[id]];
      continue;
    }
    if (stop.stop_requested()) throw Cancelled();
    scene.box_of_item[id] = static_cast<BoxId>(scene.boxes.size());
    scene.boxes.emplace_back(describe_box(outline, id, scene.view.is_open(id))).hidden = routing.hidden[id];
  }
  for (Box& box : scene.boxes) {
    const ItemId end = outline.item(box.item).end;
    box.end = end < std::ssize(outline.items()) ? scene.box_of_item[end] : static_cast<BoxId>(scene.boxes.size());
  }
}

}  // namespace tracescope::inline viz
