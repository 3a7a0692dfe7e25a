// Choosing and cutting out the boxes that a detector found. A box is two opposite corners: y1, x1, y2, x2.

#include <cmath>
#include <queue>

#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

constexpr int64_t kBoxNumbers = 4;

/// The area that two boxes share, over the area that they cover together.
float overlap_of_boxes(const float* first, const float* second) {
  std::array<float, 2> areas = {1, 1};
  float shared = 1;
  for (const int axis : {0, 1}) {
    const auto low = [&](const float* box) { return std::min(box[axis], box[axis + 2]); };
    const auto high = [&](const float* box) { return std::max(box[axis], box[axis + 2]); };
    areas[0] *= high(first) - low(first);
    areas[1] *= high(second) - low(second);
    shared *= std::max(std::min(high(first), high(second)) - std::max(low(first), low(second)), 0.0F);
  }
  return areas[0] <= 0 || areas[1] <= 0 ? 0 : shared / (areas[0] + areas[1] - shared);
}

float checked_overlap_limit(float limit) {
  require(limit >= 0 && limit <= 1, "`iou_threshold` must be in [0, 1], not {}", limit);
  return limit;
}

/// The forms of non-maximum suppression. Each version takes one more scalar than the one before, or gives more.
enum class Suppression : uint8_t { kV1, kV2, kV3, kV4, kV5, kWithOverlaps };

struct SuppressionLimits {
  int64_t count = 0;
  float overlap = 0;
  float score = std::numeric_limits<float>::lowest();
  /// If positive, an overlap lowers a box's score instead of ruling it out.
  float softness = 0;
};

struct ScoredBox {
  float score;
  int64_t index;
  size_t compared_count = 0;  ///< With how many of the kept boxes.
};

/// Keeps the best box, weakens those that overlap it, and so on. Among equal scores, the earlier box is the better.
std::vector<ScoredBox> suppress_boxes(std::span<const float> scores, const SuppressionLimits& limits,
                                      const std::function<float(int64_t, int64_t)>& overlap_of) {
  const auto is_worse = [](const ScoredBox& a, const ScoredBox& b) {
    return a.score != b.score ? a.score < b.score : a.index > b.index;
  };
  std::priority_queue<ScoredBox, std::vector<ScoredBox>, decltype(is_worse)> waiting(is_worse);
  for (int64_t index = 0; index < std::ssize(scores); ++index) {
    if (scores[index] > limits.score) waiting.push({scores[index], index});
  }
  // Empty if the box is ruled out.
  const auto weakened = [&](float score, float overlap) -> std::optional<float> {
    if (limits.softness > 0) return score * std::exp(-0.5F / limits.softness * overlap * overlap);
    if (overlap > limits.overlap) return std::nullopt;
    // In TensorFlow, an overlap of NaN leaves the box in the running with a score of 0.
    return std::isnan(overlap) ? score * 0 : score;
  };
  std::vector<ScoredBox> kept;
  while (std::ssize(kept) < limits.count && !waiting.empty()) {
    const ScoredBox box = waiting.top();
    waiting.pop();
    std::optional<float> score = box.score;
    for (size_t rival = kept.size(); rival > box.compared_count && score && *score > limits.score; --rival)
      score = weakened(*score, overlap_of(box.index, kept[rival - 1].index));
    if (score == box.score) {
      kept.push_back(box);
    } else if (score && *score > limits.score) {
      waiting.push({*score, box.index, kept.size()});
    }
  }
  return kept;
}

bool pads_selection(const Attrs& attrs, Suppression form) {
  return (form == Suppression::kV4 || form == Suppression::kV5) && attrs.get<bool>("pad_to_max_output_size");
}

template <Suppression kForm>
ValueInfos suppression_shape(const ShapeContext& context) {
  const int64_t count = merge_dims(context.with_rank(0, 2).dim(0), context.with_rank(1, 1).dim(0));
  merge_dims(context.shape(0).dim(1), kForm == Suppression::kWithOverlaps ? count : kBoxNumbers);
  for (size_t input = 2; input < context.size(); ++input) context.with_rank(input, 0);
  const auto most = context.integer(2);
  require(most.value_or(0) >= 0, "`max_output_size` cannot be negative");
  const Shape selection{pads_selection(context.attrs, kForm) ? most.value_or(kNone) : kNone};
  if (kForm == Suppression::kV4) return {selection, Shape()};
  if (kForm == Suppression::kV5) return {selection, selection, Shape()};
  return {selection};
}

SuppressionLimits suppression_limits(const KernelContext& context, Suppression form) {
  const bool has_type = form != Suppression::kV1 && form != Suppression::kWithOverlaps;
  const auto scalar = [&](size_t input) {
    // Half-precision scores are compared with thresholds that are rounded as they are.
    const DType dtype = has_type ? context.attrs.get<DType>("T") : DType::kFloat32;
    return static_cast<float>(context.inputs[input].converted(dtype).number_at(0));
  };
  SuppressionLimits limits{scalar_input(context, 2)};
  limits.overlap = form == Suppression::kV1 ? context.attrs.get<float>("iou_threshold") : scalar(3);
  if (form != Suppression::kWithOverlaps) checked_overlap_limit(limits.overlap);
  if (context.inputs.size() > 4) limits.score = scalar(4);
  if (context.inputs.size() > 5) limits.softness = scalar(5);
  require(limits.softness >= 0, "`soft_nms_sigma` cannot be {}", limits.softness);
  return limits;
}

template <Suppression kForm>
Arrays suppression_kernel(const KernelContext& context) {
  if (context.inputs[0].dtype() != DType::kFloat32) throw_unsupported_dtype(context.inputs[0].dtype());
  const float* const table = context.inputs[0].elements<float>().data();
  const int64_t width = context.inputs[0].dims()[1];
  const SuppressionLimits limits = suppression_limits(context, kForm);
  const std::vector<ScoredBox> kept =
      suppress_boxes(context.inputs[1].elements<float>(), limits, [&](int64_t box, int64_t rival) {
        if (kForm == Suppression::kWithOverlaps) return table[box * width + rival];
        return overlap_of_boxes(table + box * width, table + rival * width);
      });
  const Shape shape{pads_selection(context.attrs, kForm) ? limits.count : static_cast<int64_t>(kept.size())};
  Array indices(DType::kInt32, shape);
  Array scores(DType::kFloat32, shape);
  for (size_t place = 0; place < kept.size(); ++place) {
    indices.elements<int32_t>()[place] = static_cast<int32_t>(kept[place].index);
    scores.elements<float>()[place] = kept[place].score;
  }
  const Array count = Array::scalar(static_cast<int32_t>(kept.size()));
  if (kForm == Suppression::kV4) return {indices, count};
  if (kForm == Suppression::kV5) return {indices, scores, count};
  return {indices};
}

template <Suppression kForm>
OpDef suppression_op() {
  return {suppression_shape<kForm>, suppression_kernel<kForm>};
}

/// The boxes are [batch, box, 1 or class, 4] and the scores [batch, box, class].
ValueInfos combined_suppression_shape(const ShapeContext& context) {
  const Shape scores = context.with_rank(1, 3);
  const Shape boxes = merge_shapes(context.shape(0), {scores.dim(0), scores.dim(1), kNone, kBoxNumbers});
  if (boxes.dim(2) != 1) merge_dims(boxes.dim(2), scores.dim(2));
  for (size_t input = 2; input < context.size(); ++input) context.with_rank(input, 0);
  const auto per_class = context.integer(2);
  const auto total = context.integer(3);
  require(per_class.value_or(1) > 0 && total.value_or(1) > 0,
          "`max_output_size_per_class` and `max_total_size` must be positive");
  int64_t size = total.value_or(kNone);
  if (context.attrs.get<bool>("pad_per_class"))
    size = std::min(size, multiply_dims(per_class.value_or(kNone), scores.dim(2)));
  const int64_t batch = boxes.dim(0);
  return {Shape{batch, size, kBoxNumbers}, Shape{batch, size}, Shape{batch, size}, Shape{batch}};
}

/// As it starts, a place that no box took. Like TensorFlow's, such a place ranks above scores that are below -1.
struct Detection {
  float score = -1;
  int64_t category = -1;
  const float* box = nullptr;
};

/// Fills `kept` from the start with the best boxes of one image and class that do not overlap each other.
void detect_in_class(const KernelContext& context, int64_t image, int64_t category, std::span<Detection> kept) {
  const Dims& dims = context.inputs[1].dims();
  const int64_t boxes_each = context.inputs[0].dims()[2];
  const float most_overlap = context.inputs[4].elements<float>()[0];
  const float least_score = context.inputs[5].elements<float>()[0];
  // Nothing but the standard heap decides between equal scores, here and in TensorFlow.
  const auto is_worse = [](const Detection& a, const Detection& b) { return a.score < b.score; };
  std::priority_queue<Detection, std::vector<Detection>, decltype(is_worse)> waiting(is_worse);
  for (int64_t row = image * dims[1]; row < (image + 1) * dims[1]; ++row) {
    const float score = context.inputs[1].elements<float>()[row * dims[2] + category];
    const int64_t box = row * boxes_each + (boxes_each > 1 ? category : 0);
    if (score > least_score) waiting.push({score, category, &context.inputs[0].elements<float>()[box * kBoxNumbers]});
  }
  for (size_t count = 0; count < kept.size() && !waiting.empty(); waiting.pop()) {
    const auto overlaps = [&](const Detection& rival) {
      return overlap_of_boxes(waiting.top().box, rival.box) > most_overlap;
    };
    if (std::ranges::none_of(kept.first(count), overlaps)) kept[count++] = waiting.top();
  }
}

Arrays combined_suppression_kernel(const KernelContext& context) {
  checked_overlap_limit(context.inputs[4].elements<float>()[0]);
  Arrays results = {context.allocate(0), context.allocate(1), context.allocate(2), context.allocate(3)};
  if (context.inputs[1].size() == 0) return results;
  const Dims& dims = context.inputs[1].dims();
  const int64_t per_class = std::min(scalar_input(context, 2), dims[1]);
  const int64_t size = results[1].dims()[1];
  const bool clips = context.attrs.get<bool>("clip_boxes");
  for (int64_t image = 0; image < dims[0]; ++image) {
    std::vector<Detection> found(per_class * dims[2]);
    parallel_for(dims[2], kElementsPerTask / dims[1], [&](int64_t begin, int64_t end) {
      for (int64_t category = begin; category < end; ++category)
        detect_in_class(context, image, category, std::span(found).subspan(category * per_class, per_class));
    });
    std::sort(found.begin(), found.end(), [](const Detection& a, const Detection& b) { return a.score > b.score; });
    const int64_t count = std::min<int64_t>(
        size, std::ranges::count_if(found, [](const Detection& each) { return each.box != nullptr; }));
    results[3].elements<int32_t>()[image] = static_cast<int32_t>(count);
    for (int64_t rank = 0; rank < count; ++rank) {
      const Detection& each = found[rank];
      const int64_t place = image * size + rank;
      results[1].elements<float>()[place] = each.score;
      results[2].elements<float>()[place] = static_cast<float>(each.category);
      if (each.box == nullptr) continue;
      std::transform(each.box, each.box + kBoxNumbers, &results[0].elements<float>()[place * kBoxNumbers],
                     [&](float number) { return clips ? std::clamp(number, 0.0F, 1.0F) : number; });
    }
  }
  return results;
}

ValueInfos crops_shape(const ShapeContext& context) {
  const Shape boxes = merge_shapes(context.shape(1), {context.with_rank(2, 1).dim(0), kBoxNumbers});
  const Shape size = merge_shapes(context.as_shape(3), Shape::of_rank(2));
  return {Shape{boxes.dim(0), size.dim(0), size.dim(1), context.with_rank(0, 4).dim(3)}};
}

/// Where one of a crop's `count` rows or columns lies in an image of `size`, or nothing if outside it. The box reaches
/// from `begin` to `end`, with 0 for the image's first pixel and 1 for its last.
std::optional<float> crop_place(float begin, float end, int64_t index, int64_t count, int64_t size) {
  const auto last = static_cast<float>(size - 1);
  const float step = (end - begin) * last / static_cast<float>(std::max<int64_t>(count - 1, 1));
  // TensorFlow rounds only once here, which decides whether a crop's last row is still inside.
  const float place = count > 1 ? std::fma(begin, last, static_cast<float>(index) * step) : 0.5F * (begin + end) * last;
  return place >= 0 && place <= last ? std::optional(place) : std::nullopt;
}

/// The offset of the pixel at these whole coordinates, which rounding may have put just past a very long side.
int64_t crop_offset(const Dims& dims, int64_t image, float row, float column) {
  const int64_t line = image * dims[1] + std::min(static_cast<int64_t>(row), dims[1] - 1);
  return (line * dims[2] + std::min(static_cast<int64_t>(column), dims[2] - 1)) * dims[3];
}

void sample_crop_pixel(const Array& images, int64_t image, float row, float column, bool is_nearest,
                       std::span<float> pixel) {
  const float* const values = images.elements<float>().data();
  const auto at = [&](float y, float x) { return crop_offset(images.dims(), image, y, x); };
  if (is_nearest) {
    std::copy_n(values + at(std::round(row), std::round(column)), pixel.size(), pixel.begin());
    return;
  }
  const float top = std::floor(row);
  const float left = std::floor(column);
  const std::array offsets = {at(top, left), at(top, std::ceil(column)), at(std::ceil(row), left),
                              at(std::ceil(row), std::ceil(column))};
  blend_corners(values, {offsets, row - top, column - left}, pixel);
}

Arrays crops_kernel(const KernelContext& context) {
  const auto& method = context.attrs.get<std::string>("method");
  const bool is_nearest = method == "nearest";
  require(is_nearest || method == "bilinear", "`method` must be bilinear or nearest, not '{}'", method);
  const Array images = context.inputs[0].converted(DType::kFloat32);
  const auto boxes = context.inputs[1].elements<float>();
  const Dims sources = context.inputs[2].to_integers();
  const Dims& dims = context.output_dims();
  require(images.dims()[1] > 0 && images.dims()[2] > 0, "the image is empty");
  require(dims[1] > 0 && dims[2] > 0, "`crop_size` must be positive");
  require(std::ranges::all_of(boxes, [](float number) { return std::isfinite(number); }), "a box is not finite");
  for (const int64_t source : sources) checked_index(source, images.dims()[0]);
  Array result = context.allocate_unset();
  if (result.size() == 0) return {result};
  const float outside = context.attrs.get<float>("extrapolation_value");
  parallel_for(dims[0] * dims[1], kElementsPerTask / (dims[2] * dims[3]), [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const float* const box = &boxes[line / dims[1] * kBoxNumbers];
      const auto row = crop_place(box[0], box[2], line % dims[1], dims[1], images.dims()[1]);
      for (int64_t index = 0; index < dims[2]; ++index) {
        const auto column = crop_place(box[1], box[3], index, dims[2], images.dims()[2]);
        const auto pixel = result.elements<float>().subspan((line * dims[2] + index) * dims[3], dims[3]);
        if (row && column) {
          sample_crop_pixel(images, sources[line / dims[1]], *row, *column, is_nearest, pixel);
        } else {
          std::ranges::fill(pixel, outside);
        }
      }
    }
  });
  return {result};
}

}  // namespace

void register_detection_ops(OpRegistry& ops) {
  ops["NonMaxSuppression"] = suppression_op<Suppression::kV1>();
  ops["NonMaxSuppressionV2"] = suppression_op<Suppression::kV2>();
  ops["NonMaxSuppressionV3"] = suppression_op<Suppression::kV3>();
  ops["NonMaxSuppressionV4"] = suppression_op<Suppression::kV4>();
  ops["NonMaxSuppressionV5"] = suppression_op<Suppression::kV5>();
  ops["NonMaxSuppressionWithOverlaps"] = suppression_op<Suppression::kWithOverlaps>();
  ops["CombinedNonMaxSuppression"] = {combined_suppression_shape, combined_suppression_kernel};
  ops["CropAndResize"] = {crops_shape, crops_kernel};
}

}  // namespace tracescope::inline engine
