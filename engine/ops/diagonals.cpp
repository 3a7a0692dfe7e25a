// Reading and writing bands of diagonals. A band is packed with one diagonal to a row, the highest first, and each row
// as long as the longest. The band of a single diagonal has no axis for the rows.

#include "engine/ops/diagonals.h"

#include "engine/kernels/rules.h"

namespace tracescope::inline engine {
namespace {

/// Diagonal 0 is the main one, and those above it are positive.
struct DiagonalBand {
  int64_t lowest = 0;
  int64_t highest = 0;

  int64_t count() const { return highest - lowest + 1; }
  int packed_rank() const { return count() > 1 ? 2 : 1; }
  /// How many rows and columns the longest diagonal leaves out.
  int64_t rows_skipped() const { return std::max<int64_t>(-highest, 0); }
  int64_t columns_skipped() const { return std::max<int64_t>(lowest, 0); }

  Shape packed_shape(const Shape& matrices) const {
    require(matrices.rank() >= 2, "the input must have at least two axes");
    const int64_t rows = matrices.dim(-2);
    const int64_t columns = matrices.dim(-1);
    Dims dims = dims_between(matrices.dims(), 0, matrices.rank() - 2);
    if (count() > 1) dims.push_back(count());
    if (rows == kNone || columns == kNone) return joined(dims, {kNone});
    for (const int64_t diagonal : {lowest, highest}) {
      require(diagonal == 0 || (-rows < diagonal && diagonal < columns), "a {} by {} matrix has no diagonal {}", rows,
              columns, diagonal);
    }
    return joined(dims, {std::min(rows - rows_skipped(), columns - columns_skipped())});
  }
};

DiagonalBand band_from(const Array& k) {
  require(k.rank() <= 1 && (k.size() == 1 || k.size() == 2), "k must be one or two numbers");
  const Dims ends = k.to_integers();
  require(ends.front() <= ends.back(), "k must name the lower diagonal first");
  return {ends.front(), ends.back()};
}

/// The oldest form of each op has no input `k`, and means the main diagonal.
std::optional<DiagonalBand> band_if_known(const ShapeContext& context, size_t k) {
  if (k >= context.size()) return DiagonalBand();
  return context.constant(k) != nullptr ? std::optional(band_from(*context.constant(k))) : std::nullopt;
}

/// Calls `copy(offset in the matrices, offset in the packed band)` for each element of the band.
void for_each_band_element(const KernelContext& context, size_t k, const Array& matrices, const Array& packed,
                           const std::function<void(int64_t, int64_t)>& copy) {
  const DiagonalBand band = k < context.inputs.size() ? band_from(context.inputs[k]) : DiagonalBand();
  // At which end of its row a short diagonal lies: first for those above the main one, then for those below.
  const auto* chosen = context.attrs.find_as<std::string>("align");
  const std::string align = chosen != nullptr ? *chosen : "LEFT_LEFT";
  require(align == "LEFT_LEFT" || align == "LEFT_RIGHT" || align == "RIGHT_LEFT" || align == "RIGHT_RIGHT",
          "'align' has an unknown value");
  const int64_t rows = matrices.shape().dim(-2);
  const int64_t columns = matrices.shape().dim(-1);
  const int64_t longest = packed.shape().dim(-1);
  for (int64_t line = 0; line * longest < packed.size(); ++line) {
    const int64_t diagonal = band.highest - line % band.count();
    const int64_t row = std::max<int64_t>(-diagonal, 0);
    const int64_t column = std::max<int64_t>(diagonal, 0);
    const int64_t length = std::min(rows - row, columns - column);
    const bool is_right = diagonal >= 0 ? align.starts_with("RIGHT") : align.ends_with("RIGHT");
    const int64_t start = (line / band.count() * rows + row) * columns + column;
    for (int64_t step = 0; step < length; ++step)
      copy(start + step * (columns + 1), line * longest + (is_right ? longest - length : 0) + step);
  }
}

/// The output, filled with the padding value if the op has that input.
Array padded_output(const KernelContext& context, size_t padding) {
  return padding < context.inputs.size() ? filled_with(context.inputs[padding], context.output_dims())
                                         : context.allocate();
}

Array with_band_written(const KernelContext& context, size_t k, Array matrices, const Array& packed) {
  for_each_band_element(context, k, matrices, packed,
                        [&](int64_t to, int64_t from) { copy_run(matrices, to, packed, from, 1); });
  return matrices;
}

ValueInfos matrix_from_band_shape(const ShapeContext& context) {
  for (size_t scalar = 2; scalar < context.size(); ++scalar) context.with_rank(scalar, 0);
  const Shape& packed = context.shape(0);
  const auto band = band_if_known(context, 1);
  if (!band || !packed.has_rank()) return {Shape::unknown()};
  require(packed.rank() >= band->packed_rank(), "the diagonals have too few axes");
  if (band->count() > 1) merge_dims(packed.dim(-2), band->count());
  const Dims batch = dims_between(packed.dims(), 0, packed.rank() - band->packed_rank());
  const auto asked = [&](size_t input) { return input < context.size() ? context.integer(input) : kNone; };
  const auto asked_rows = asked(2);
  const auto asked_columns = asked(3);
  if (!asked_rows || !asked_columns) return {Shape(joined(batch, {kNone, kNone}))};
  int64_t rows = *asked_rows;
  int64_t columns = *asked_columns;
  require(rows >= kNone && columns >= kNone, "a matrix cannot be {} by {}", rows, columns);
  if (packed.dim(-1) == kNone) return {Shape(joined(batch, {rows, columns}))};

  const int64_t fewest_rows = add_dims(packed.dim(-1), band->rows_skipped());
  const int64_t fewest_columns = add_dims(packed.dim(-1), band->columns_skipped());
  if (rows == kNone && columns == kNone) rows = columns = std::max(fewest_rows, fewest_columns);
  if (rows == kNone) rows = fewest_rows;
  if (columns == kNone) columns = fewest_columns;
  require(std::min(rows - fewest_rows, columns - fewest_columns) == 0, "the diagonals do not fit a {} by {} matrix",
          rows, columns);
  return {Shape(joined(batch, {rows, columns}))};
}

Arrays matrix_from_band_kernel(const KernelContext& context) {
  return {with_band_written(context, 1, padded_output(context, 4), context.inputs[0])};
}

ValueInfos band_of_matrix_shape(const ShapeContext& context) {
  if (context.size() > 2) context.with_rank(2, 0);
  const auto band = band_if_known(context, 1);
  return {band && context.shape(0).has_rank() ? band->packed_shape(context.shape(0)) : Shape::unknown()};
}

Arrays band_of_matrix_kernel(const KernelContext& context) {
  Array packed = padded_output(context, 2);
  for_each_band_element(context, 1, context.inputs[0], packed,
                        [&](int64_t from, int64_t to) { copy_run(packed, to, context.inputs[0], from, 1); });
  return {packed};
}

ValueInfos set_band_shape(const ShapeContext& context) {
  const Shape& matrices = context.shape(0);
  const auto band = band_if_known(context, 2);
  if (!band || !matrices.has_rank()) return {matrices};
  Dims dims = merge_shapes(band->packed_shape(matrices), context.shape(1)).dims();
  dims.resize(matrices.rank() - 2);
  return {Shape(joined(dims, {matrices.dim(-2), matrices.dim(-1)}))};
}

Arrays set_band_kernel(const KernelContext& context) {
  return {with_band_written(context, 2, copied(context.inputs[0]), context.inputs[1])};
}

ValueInfos tensor_diagonal_shape(const ShapeContext& context) {
  const Shape& diagonal = context.shape(0);
  require(diagonal.rank() != 0, "the diagonal must have at least one axis");
  return {diagonal.has_rank() ? Shape(joined(diagonal.dims(), diagonal.dims())) : diagonal};
}

Arrays tensor_diagonal_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const int64_t length = context.inputs[0].size();
  copy_box(result, {0, {length + 1}}, context.inputs[0], {0, {1}}, {length});
  return {result};
}

ValueInfos tensor_diagonal_part_shape(const ShapeContext& context) {
  const Shape& whole = context.shape(0);
  if (!whole.has_rank()) return {whole};
  require(whole.rank() > 0 && whole.rank() % 2 == 0, "the input must have an even number of axes");
  const int half = whole.rank() / 2;
  return {merge_shapes(dims_between(whole.dims(), 0, half), dims_between(whole.dims(), half, whole.rank()))};
}

Arrays tensor_diagonal_part_kernel(const KernelContext& context) {
  const int64_t length = context.outputs[0].type.shape.element_count();
  return {extract_box(context.inputs[0], {0, {length + 1}}, {length}).reshaped(context.output_dims())};
}

}  // namespace

void register_diagonal_ops(OpRegistry& ops) {
  const auto define = [&](const std::string& type, OpDef def) {
    def.gradient = ops[type].gradient;
    ops[type] = def;
  };
  for (const std::string version : {"", "V2", "V3"}) {
    define("MatrixDiag" + version, {matrix_from_band_shape, matrix_from_band_kernel});
    define("MatrixDiagPart" + version, {band_of_matrix_shape, band_of_matrix_kernel});
    define("MatrixSetDiag" + version, {set_band_shape, set_band_kernel});
  }
  ops["Diag"] = {tensor_diagonal_shape, tensor_diagonal_kernel};
  ops["DiagPart"] = {tensor_diagonal_part_shape, tensor_diagonal_part_kernel};
}

}  // namespace tracescope::inline engine
