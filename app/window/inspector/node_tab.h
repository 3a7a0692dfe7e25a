#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/window/widgets/ui.h"

namespace tracescope {

/// The details of the selected op or group, or with nothing selected, the graph's inputs, outputs and variables.
class NodeTab {
 public:
  /// The workspace must have a scene.
  void draw(const Ui& ui);

 private:
  struct Section {
    struct Line {
      std::string text;
      std::string detail;
      OpId op = kNoOp;  ///< Where a click leads.
    };
    std::string heading;
    std::vector<Line> lines;
    bool is_prose = false;  ///< The details are long, and go below their names.
  };

  void describe_graph(const Workspace& workspace);
  void describe_group(ItemId group);
  void describe_op(OpId op);
  void draw_shape_setting(const Ui& ui);
  static void draw_section(const Ui& ui, const Section& section);

  // What is shown is worked out once per selection, since an op can have thousands of neighbours.
  std::shared_ptr<const Outline> outline_;
  Selection selection_;
  std::string title_;
  std::string subtitle_;
  std::string shape_draft_;
  std::vector<Section> sections_;
};

}  // namespace tracescope
