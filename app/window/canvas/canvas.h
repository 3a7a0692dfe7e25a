#pragma once

#include <memory>

#include "app/window/canvas/minimap.h"
#include "app/window/context/ui.h"
#include "app/window/widgets/screen_painter.h"

namespace tracescope::inline app {

/// The picture of the graph, with panning, zooming, selection and the opening of scopes.
class Canvas {
 public:
  /// Fills the rest of the current ImGui window. The workspace must have a scene.
  void draw(const Ui& ui);

  void fit() { pending_fit_ = true; }
  void zoom_by(double factor) { zoom_at(size_ * 0.5, factor); }
  /// Whether it needs further frames by itself, to animate or because a zoom has just changed.
  bool is_moving() const;

  /// For op families; the other colourings always have one.
  bool shows_legend = false;
  /// Each new picture is seen whole, and again when the pane's size changes.
  bool keeps_fitted = false;

 private:
  void follow_scene(const Ui& ui);
  void show_start();
  void keep_in_place(const Scene& earlier);
  void bring_into_view(const Rect& rect);
  void zoom_at(Point offset, double factor);
  double fitting_scale() const;
  bool is_whole() const;
  /// Whether it cannot be seen whole across the flow.
  bool is_too_wide(const Rect& rect) const;
  void handle_pointer(const Ui& ui, Point corner);
  void handle_keys(const Ui& ui);
  void toggle(const Ui& ui, ItemId group);
  void describe_hovered(const Ui& ui) const;
  void report_boxes(const Ui& ui, Point corner) const;

  std::shared_ptr<const Scene> scene_;
  std::shared_ptr<const Scene> earlier_;  ///< While the change from it is animated.
  Point earlier_offset_;
  double changed_at_ = -1;
  double zoomed_at_ = -1;
  Camera camera_;
  Minimap minimap_;
  Point size_;
  double unit_ = 1;  ///< The scale at which the picture's text matches the interface's.
  ItemId anchor_ = kNoItem;
  BoxId hovered_ = kNoBox;
  bool pending_fit_ = false;
  bool is_single_click_ = false;  ///< The left button's latest press was no double click, and has not become a drag.
};

}  // namespace tracescope::inline app
