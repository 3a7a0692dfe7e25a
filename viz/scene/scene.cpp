#include "viz/scene/scene.h"

#include <future>
#include <map>
#include <optional>

#include "viz/layout/placer.h"
#include "viz/scene/box_content.h"
#include "viz/scene/scene_boxes.h"
#include "viz/scene/wire_labels.h"

namespace tracescope::inline viz {
namespace {

/// The wire that takes the routes of one inner box across the border of an open group.
struct PortKey {
  ItemId end;
  bool is_entry;

  auto operator<=>(const PortKey&) const = default;
};

/// An open group while it is laid out. Its wires and links are numbered alike.
struct OpenGroup {
  std::vector<BoxId> children;
  std::vector<Link> links;
  std::vector<Wire> wires;
  std::map<PortKey, int32_t> ports;
};

class SceneBuilder {
 public:
  SceneBuilder(Scene& scene, Placer& placer, std::stop_token stop)
      : scene_(scene), outline_(*scene.outline), placer_(placer), stop_(std::move(stop)) {}

  void build() {
    Routing routing = route_edges(outline_, scene_.view);
    scene_.routes = std::move(routing.routes);
    // Decoding the shapes takes about as long as describing the boxes, which pays for a thread in a large scene.
    constexpr size_t kRoutesForThread = 2000;
    auto labelling = std::async(scene_.routes.size() < kRoutesForThread ? std::launch::deferred : std::launch::async,
                                [this] { return route_labels(); });
    add_boxes(routing);
    std::vector<std::string> labels = labelling.get();
    for (size_t index = 0; index < labels.size(); ++index) add_route(scene_.routes[index], std::move(labels[index]));
    for (auto level = open_by_depth_.rbegin(); level != open_by_depth_.rend(); ++level) lay_out(*level);
    make_absolute();
  }

 private:
  void check_stop() const {
    if (stop_.stop_requested()) throw Cancelled();
  }

  std::vector<std::string> route_labels() const {
    std::vector<std::string> labels;
    labels.reserve(scene_.routes.size());
    for (const Route& route : scene_.routes) {
      check_stop();
      labels.push_back(edge_label(outline_.flat(), route.edges));
    }
    return labels;
  }

  void add_boxes(const Routing& routing) {
    describe_boxes(scene_, routing, stop_);
    for (BoxId box_id = 0; box_id < std::ssize(scene_.boxes); ++box_id) {
      const Box& box = scene_.boxes[box_id];
      const ItemId id = box.item;
      group_index_.push_back(box.is_open ? static_cast<int32_t>(groups_.size()) : -1);
      child_index_.push_back(0);
      if (box.is_open) {
        groups_.emplace_back();
        open_by_depth_.resize(std::max<size_t>(open_by_depth_.size(), outline_.item(id).depth + 1));
        open_by_depth_[outline_.item(id).depth].push_back(box_id);
      }
      if (id == kRootItem) continue;
      std::vector<BoxId>& siblings = group_of(outline_.item(id).parent).children;
      child_index_.back() = static_cast<int32_t>(siblings.size());
      siblings.push_back(box_id);
    }
  }

  OpenGroup& group_of(ItemId item) { return groups_[group_index_[scene_.box_of_item[item]]]; }

  Link::End end_on(ItemId child, ItemId end) const {
    return {child_index_[scene_.box_of_item[child]], std::nullopt, end};
  }

  /// Wires one end of a route out to the child of `group` that holds it, and returns that child.
  ItemId add_port_wires(const Route& route, ItemId group, bool is_entry) {
    const ItemId end = is_entry ? route.to : route.from;
    ItemId child = end;
    for (; outline_.item(child).parent != group; child = outline_.item(child).parent) {
      const ItemId parent = outline_.item(child).parent;
      OpenGroup& open = group_of(parent);
      const auto [port, is_new] = open.ports.emplace(PortKey{end, is_entry}, open.links.size());
      if (is_new) {
        open.links.push_back(is_entry ? Link{{}, end_on(child, end), true} : Link{end_on(child, end), {}, true});
        open.wires.emplace_back().has_arrow = is_entry && child == end;
      }
      open.links[port->second].is_control &= route.is_control;
      open.wires[port->second].edge_count += static_cast<int32_t>(route.edges.size());
      local_wires_.back().emplace_back(scene_.box_of_item[parent], port->second);
    }
    return child;
  }

  void add_route(const Route& route, std::string label) {
    check_stop();
    const ItemId group = outline_.common_group(route.from, route.to);
    auto& wires = local_wires_.emplace_back();
    const ItemId source = add_port_wires(route, group, false);
    const int64_t middle = std::ssize(wires);
    const ItemId target = add_port_wires(route, group, true);

    OpenGroup& open = group_of(group);
    wires.emplace_back(scene_.box_of_item[group], open.links.size());
    std::reverse(wires.begin() + middle, wires.end());
    open.links.push_back({end_on(source, route.from), end_on(target, route.to), route.is_control});
    Wire& wire = open.wires.emplace_back();
    wire.has_arrow = target == route.to;
    wire.edge_count = static_cast<int32_t>(route.edges.size());
    wire.label = std::move(label);
    open.links.back().least_gap = gap_for_label(wire.label, scene_.direction);
  }

  /// The groups inside are laid out by now, so their ports have places.
  GroupLayout start_layout(OpenGroup& open) {
    std::vector<Point> sizes;
    sizes.reserve(open.children.size());
    for (const BoxId child : open.children) sizes.push_back(scene_.boxes[child].rect.size());
    const auto find_port = [&](Link::End& end, bool is_entry) {
      if (end.box == kBorder || scene_.boxes[open.children[end.box]].item == end.key) return;
      const OpenGroup& inner = groups_[group_index_[open.children[end.box]]];
      const Path& path = inner.wires[inner.ports.at({end.key, is_entry})].path;
      end.port = turned(is_entry ? path.front() : path.back(), scene_.direction).x;
    };
    for (Link& link : open.links) {
      find_port(link.from, false);
      find_port(link.to, true);
    }
    return {sizes, open.links, scene_.direction};
  }

  /// Groups of one depth do not depend on each other, so their jobs go to the placer together, a batch at a time.
  void lay_out(std::span<const BoxId> boxes) {
    constexpr size_t kBatchSize = 2048;
    for (; boxes.size() > kBatchSize; boxes = boxes.subspan(kBatchSize)) lay_out_batch(boxes.first(kBatchSize));
    lay_out_batch(boxes);
  }

  void lay_out_batch(std::span<const BoxId> boxes) {
    check_stop();
    std::vector<GroupLayout> layouts;
    layouts.reserve(boxes.size());
    std::vector<const PlacementJob*> jobs;
    for (const BoxId id : boxes) {
      for (const FlowLayout& flow : layouts.emplace_back(start_layout(groups_[group_index_[id]])).flows())
        jobs.push_back(&flow.job());
    }
    const std::vector<const Placer::Answer*> answers = placer_.place(jobs, stop_);
    auto answer = answers.begin();
    for (size_t index = 0; index < boxes.size(); ++index) {
      Box& box = scene_.boxes[boxes[index]];
      GroupLayout& layout = layouts[index];
      bool is_plain = false;
      for (FlowLayout& flow : layout.flows()) {
        is_plain |= (*answer)->is_plain;
        flow.finish((*answer++)->placement);
      }
      if (is_plain) ++scene_.plain_layout_count;
      OpenGroup& open = groups_[group_index_[boxes[index]]];
      layout.finish(margins_of(box, open.wires));
      box.rect = Rect::at({}, layout.size);
      for (size_t child = 0; child < open.children.size(); ++child) {
        Rect& rect = scene_.boxes[open.children[child]].rect;
        rect = rect.moved(layout.corners[child]);
      }
      for (size_t wire = 0; wire < open.wires.size(); ++wire) {
        open.wires[wire].path = std::move(layout.paths[wire]);
        open.wires[wire].is_control = open.links[wire].is_control;
      }
      open.links = {};
    }
  }

  void make_absolute() {
    size_t wire_count = 0;
    for (const OpenGroup& open : groups_) wire_count += open.wires.size();
    scene_.wires.reserve(wire_count);
    for (BoxId id = 0; id < std::ssize(scene_.boxes); ++id) {
      Box& box = scene_.boxes[id];
      if (!box.is_open) continue;
      OpenGroup open = std::move(groups_[group_index_[id]]);
      for (const BoxId child : open.children)
        scene_.boxes[child].rect = scene_.boxes[child].rect.moved(box.rect.corner());
      box.first_wire = static_cast<int32_t>(scene_.wires.size());
      box.wire_count = static_cast<int32_t>(open.wires.size());
      for (Wire& wire : open.wires) {
        wire.bounds = Rect::at(wire.path[0] + box.rect.corner(), {});
        for (Point& point : wire.path) {
          point = point + box.rect.corner();
          wire.bounds = wire.bounds.including(point);
        }
        scene_.wires.push_back(std::move(wire));
      }
      place_wire_labels(scene_, id);
    }
    for (const auto& wires : local_wires_) {
      auto& numbered = scene_.wires_of_route.emplace_back();
      numbered.reserve(wires.size());
      for (const auto& [box, wire] : wires) numbered.push_back(scene_.boxes[box].first_wire + wire);
    }
  }

  Scene& scene_;
  const Outline& outline_;
  Placer& placer_;
  std::stop_token stop_;
  std::vector<OpenGroup> groups_;
  std::vector<int32_t> group_index_;  ///< Per box.
  std::vector<int32_t> child_index_;  ///< Per box: its place among its siblings.
  std::vector<std::vector<BoxId>> open_by_depth_;
  std::vector<std::vector<std::pair<BoxId, int32_t>>> local_wires_;  ///< Per route.
};

}  // namespace

BoxId Scene::box_at(Point point) const {
  BoxId found = kNoBox;
  for (BoxId id = 1, end = boxes[0].end; id < end;) {
    if (boxes[id].rect.contains(point)) {
      found = id;
      end = boxes[id++].end;
    } else {
      id = boxes[id].end;
    }
  }
  return found;
}

Scene build_scene(std::shared_ptr<const Outline> outline, const ViewState& view, Placer& placer,
                  const std::stop_token& stop, Direction direction) {
  Scene scene;
  scene.outline = std::move(outline);
  scene.view = view;
  scene.direction = direction;
  SceneBuilder(scene, placer, stop).build();
  return scene;
}

}  // namespace tracescope::inline viz
