// Decompositions of batches of matrices, and the solvers built on them.
//
// Each of Eigen's decompositions takes seconds to compile for each type. So all work on one kind of matrix, and the
// singular value decomposition, which cannot overflow in float32, is compiled only for double.

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/SVD>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/matrix_product.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/diagonals.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

template <typename T>
using DenseMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

/// The shape of a batch of matrices, as far as it is known.
struct MatrixBatch {
  explicit MatrixBatch(const Shape& shape) : rows(shape.dim(-2)), columns(shape.dim(-1)) {
    if (!shape.has_rank()) return;
    require(shape.rank() >= 2, "a matrix must have at least two axes");
    batch = dims_between(shape.dims(), 0, shape.rank() - 2);
  }

  Shape of(const Dims& each) const { return batch.has_rank() ? Shape(joined(batch.dims(), each)) : batch; }
  /// Of a matrix that must be square.
  int64_t side() const { return merge_dims(rows, columns); }
  /// kNone if either is.
  int64_t shorter_side() const { return std::min(rows, columns); }

  Shape batch = Shape::unknown();
  int64_t rows;
  int64_t columns;
};

template <typename T>
DenseMatrix<T> matrix_at(const Array& matrices, int64_t index) {
  DenseMatrix<T> matrix(matrices.shape().dim(-2), matrices.shape().dim(-1));
  const T* const first = matrices.elements<T>().data() + index * matrix.size();
  for (int64_t at = 0; at < matrix.size(); ++at) matrix(at / matrix.cols(), at % matrix.cols()) = first[at];
  return matrix;
}

/// `matrices` is a batch of the shape of `matrix`, which may be a vector.
template <typename Matrix>
void store_matrix(Array& matrices, int64_t index, const Matrix& matrix) {
  auto* const first = matrices.elements<typename Matrix::Scalar>().data() + index * matrix.size();
  for (int64_t at = 0; at < matrix.size(); ++at) first[at] = matrix(at / matrix.cols(), at % matrix.cols());
}

template <typename T>
DenseMatrix<T> adjoint_if(bool is_wanted, DenseMatrix<T> matrix) {
  if (is_wanted) matrix.transposeInPlace();
  return matrix;
}

/// The ops' work on the matrix of one index. The results start as zeros.
using MatrixWork = void (*)(const KernelContext& context, int64_t index, Arrays& results);

/// For each matrix of the first input, unless there is nothing to write.
Arrays for_each_matrix(const KernelContext& context, MatrixWork work) {
  Arrays results;
  for (size_t port = 0; port < context.outputs.size(); ++port) results.push_back(context.allocate(port));
  const Array& input = context.inputs[0];
  const int64_t count = count_between(input.dims(), 0, input.rank() - 2);
  // An output that is not asked for is a scalar, however large the batch.
  if (std::ranges::none_of(results, [&](const Array& result) { return result.size() >= count; })) return results;
  parallel_for(count, kElementsPerTask / (input.size() / std::max<int64_t>(count, 1) + 1) + 1,
               [&](int64_t begin, int64_t end) {
                 for (int64_t index = begin; index < end; ++index) work(context, index, results);
               });
  return results;
}

template <MatrixWork kForFloat, MatrixWork kForDouble>
Arrays matrix_kernel(const KernelContext& context) {
  return visit_float_type(context.inputs[0].dtype(), [&]<typename T>() {
    return for_each_matrix(context, std::is_same_v<T, float> ? kForFloat : kForDouble);
  });
}

template <MatrixWork kForDouble>
Arrays matrix_kernel_in_double(const KernelContext& context) {
  if (!is_floating(context.inputs[0].dtype())) throw_unsupported_dtype(context.inputs[0].dtype());
  Arrays inputs;
  for (const Array& input : context.inputs) inputs.push_back(input.converted(DType::kFloat64));
  ValueInfos outputs(context.outputs.begin(), context.outputs.end());
  for (ValueInfo& output : outputs) output.type.dtype = DType::kFloat64;
  Arrays results = for_each_matrix({context.attrs, inputs, outputs, context.runtime, context.node_id}, kForDouble);
  for (Array& result : results) result = result.converted(context.inputs[0].dtype());
  return results;
}

ValueInfos square_matrix_shape(const ShapeContext& context) {
  const MatrixBatch input(context.shape(0));
  return {input.of({input.side(), input.side()})};
}

/// kUnitLower has ones on its diagonal.
enum class Triangle { kLower, kUnitLower, kUpper };

/// Solves with one triangle of `matrix` alone. It is written out because Eigen would compile a blocked solver for each.
template <typename T>
DenseMatrix<T> substituted(const DenseMatrix<T>& matrix, Triangle triangle, DenseMatrix<T> sides) {
  const int64_t size = matrix.rows();
  const bool is_upper = triangle == Triangle::kUpper;
  for (int64_t column = 0; column < sides.cols(); ++column) {
    T* const unknowns = sides.data() + column * size;
    for (int64_t step = 0; step < size; ++step) {
      const int64_t pivot = is_upper ? size - 1 - step : step;
      const T* const factors = matrix.data() + pivot * size;
      if (triangle != Triangle::kUnitLower) unknowns[pivot] *= 1 / factors[pivot];
      const T known = unknowns[pivot];
      const int64_t end = is_upper ? pivot : size;
      for (int64_t row = is_upper ? 0 : pivot + 1; row < end; ++row) unknowns[row] -= factors[row] * known;
    }
  }
  return sides;
}

/// As in TensorFlow, only an exact zero, or a NaN as the first pivot, makes a matrix singular.
template <typename T>
Eigen::PartialPivLU<DenseMatrix<T>> invertible_lu(const DenseMatrix<T>& matrix) {
  Eigen::PartialPivLU<DenseMatrix<T>> lu(matrix);
  for (int64_t step = 0; step < matrix.rows(); ++step) {
    const T pivot = lu.matrixLU()(step, step);
    require(pivot != 0 && (step > 0 || !std::isnan(pivot)), "the matrix is not invertible");
  }
  return lu;
}

template <typename T>
void store_solution(const KernelContext& context, int64_t index, DenseMatrix<T> sides, Array& result) {
  const auto lu = invertible_lu(adjoint_if(context.attrs.get<bool>("adjoint"), matrix_at<T>(context.inputs[0], index)));
  DenseMatrix<T> permuted(sides.rows(), sides.cols());
  for (int64_t row = 0; row < sides.rows(); ++row) permuted.row(lu.permutationP().indices()[row]) = sides.row(row);
  sides = substituted(lu.matrixLU(), Triangle::kUnitLower, std::move(permuted));
  store_matrix(result, index, substituted(lu.matrixLU(), Triangle::kUpper, std::move(sides)));
}

template <typename T>
void invert_matrix(const KernelContext& context, int64_t index, Arrays& results) {
  const int64_t side = results[0].shape().dim(-1);
  store_solution<T>(context, index, DenseMatrix<T>::Identity(side, side), results[0]);
}

template <typename T>
void solve_matrix(const KernelContext& context, int64_t index, Arrays& results) {
  store_solution<T>(context, index, matrix_at<T>(context.inputs[1], index), results[0]);
}

template <Shape (*kJoinBatches)(const Shape&, const Shape&)>
ValueInfos square_solution_shape(const ShapeContext& context) {
  const MatrixBatch matrix(context.shape(0));
  MatrixBatch sides(context.shape(1));
  sides.batch = kJoinBatches(matrix.batch, sides.batch);
  return {sides.of({merge_dims(matrix.side(), sides.rows), sides.columns})};
}

template <typename T>
void solve_triangle(const KernelContext& context, int64_t index, Arrays& results) {
  const bool is_adjoint = context.attrs.get<bool>("adjoint");
  const Triangle triangle = context.attrs.get<bool>("lower") != is_adjoint ? Triangle::kLower : Triangle::kUpper;
  store_matrix(results[0], index,
               substituted(adjoint_if(is_adjoint, matrix_at<T>(context.inputs[0], index)), triangle,
                           matrix_at<T>(context.inputs[1], index)));
}

Arrays triangular_solve_kernel(const KernelContext& context) {
  const MatrixBatch output(context.outputs[0].type.shape);
  Arrays inputs;
  for (const Array& input : context.inputs) {
    const Dims dims = output.of({input.shape().dim(-2), input.shape().dim(-1)}).dims();
    inputs.push_back(dims == input.dims() ? input
                                          : extract_box(input, broadcast_view(input.dims(), dims.size()), dims));
  }
  return matrix_kernel<solve_triangle<float>, solve_triangle<double>>(
      {context.attrs, inputs, context.outputs, context.runtime, context.node_id});
}

ValueInfos lu_shape(const ShapeContext& context) {
  const MatrixBatch input(context.shape(0));
  return {input.of({input.side(), input.side()}), input.of({input.side()})};
}

template <typename T>
void factor_lu(const KernelContext& context, int64_t index, Arrays& results) {
  const auto lu = invertible_lu(matrix_at<T>(context.inputs[0], index));
  store_matrix(results[0], index, lu.matrixLU());
  visit_number_type(results[1].dtype(), [&]<typename Index>() {
    for (int64_t row = 0; row < lu.rows(); ++row)
      results[1].elements<Index>()[index * lu.rows() + lu.permutationP().indices()[row]] = static_cast<Index>(row);
  });
}

template <size_t kOutputs>
ValueInfos determinant_shape(const ShapeContext& context) {
  const MatrixBatch input(context.shape(0));
  input.side();
  return ValueInfos(kOutputs, input.batch);
}

/// The determinant, or with two results its sign and logarithm. Either way, pivots cannot overflow on the way.
template <typename T>
void find_determinant(const KernelContext& context, int64_t index, Arrays& results) {
  T sign = 1;
  T logarithm = 0;
  if (context.inputs[0].size() > 0) {
    const Eigen::PartialPivLU<DenseMatrix<T>> lu(matrix_at<T>(context.inputs[0], index));
    sign = static_cast<T>(lu.permutationP().determinant());
    for (int64_t step = 0; step < lu.rows(); ++step) {
      const T pivot = lu.matrixLU()(step, step);
      sign *= std::isnan(pivot) ? pivot : static_cast<T>((pivot > 0) - (pivot < 0));
      logarithm += std::log(std::abs(pivot));
    }
  }
  results[0].elements<T>()[index] = results.size() == 1 ? sign * std::exp(logarithm) : sign;
  if (results.size() > 1) results[1].elements<T>()[index] = logarithm;
}

/// Reads only the lower triangle. Nothing unless the matrix is positive definite.
template <typename T>
std::optional<DenseMatrix<T>> cholesky_factor(const DenseMatrix<T>& matrix) {
  const Eigen::LLT<DenseMatrix<T>> factors(matrix);
  if (factors.info() != Eigen::Success) return std::nullopt;
  return factors.matrixLLT();
}

template <typename T>
void factor_cholesky(const KernelContext& context, int64_t index, Arrays& results) {
  const auto factor = cholesky_factor(matrix_at<T>(context.inputs[0], index));
  const int64_t side = results[0].shape().dim(-1);
  for (int64_t row = 0; row < side; ++row) {
    for (int64_t column = 0; column <= row; ++column) {
      results[0].elements<T>()[(index * side + row) * side + column] =
          factor ? (*factor)(row, column) : std::numeric_limits<T>::quiet_NaN();
    }
  }
}

ValueInfos least_squares_shape(const ShapeContext& context) {
  const MatrixBatch matrix(context.shape(0));
  MatrixBatch sides(context.shape(1));
  context.with_rank(2, 0);
  merge_dims(matrix.rows, sides.rows);
  sides.batch = merge_shapes(matrix.batch, sides.batch);
  return {sides.of({matrix.columns, sides.columns})};
}

template <typename T>
DenseMatrix<T> matrix_times(const DenseMatrix<T>& a, const DenseMatrix<T>& b) {
  DenseMatrix<T> product = DenseMatrix<T>::Zero(a.rows(), b.cols());
  // Read by rows, these are the transposes, so the factors change places.
  add_product(b.data(), a.data(), product.data(), {b.cols(), a.cols(), a.rows()});
  return product;
}

/// The best fit of a tall system, and the shortest solution of a wide one.
template <typename T>
void solve_normal_equations(const KernelContext& context, int64_t index, Arrays& results) {
  const DenseMatrix<T> matrix = matrix_at<T>(context.inputs[0], index);
  const DenseMatrix<T> adjoint = adjoint_if(true, matrix);
  const bool is_tall = matrix.rows() >= matrix.cols();
  DenseMatrix<T> gram = is_tall ? matrix_times(adjoint, matrix) : matrix_times(matrix, adjoint);
  for (int64_t step = 0; step < gram.rows(); ++step) gram(step, step) += static_cast<T>(context.inputs[2].number_at(0));
  const auto factor = cholesky_factor(gram);
  if (!factor)
    fail(ErrorKind::kInvalidArgument,
         "the matrix is rank deficient or ill-conditioned; try fast=False or an l2_regularizer");
  DenseMatrix<T> sides = matrix_at<T>(context.inputs[1], index);
  sides = substituted(*factor, Triangle::kLower, is_tall ? matrix_times(adjoint, sides) : sides);
  sides = substituted(adjoint_if(true, *factor), Triangle::kUpper, std::move(sides));
  store_matrix(results[0], index, is_tall ? sides : matrix_times(adjoint, sides));
}

/// Finds the shortest best fit at any rank. TensorFlow defines this method to have no regularizer.
void solve_by_singular_values(const KernelContext& context, int64_t index, Arrays& results) {
  const DenseMatrix<double> matrix = matrix_at<double>(context.inputs[0], index);
  if (!matrix.allFinite())
    return store_matrix(results[0], index,
                        DenseMatrix<double>::Constant(matrix.cols(), results[0].shape().dim(-1), NAN));
  const Eigen::JacobiSVD<DenseMatrix<double>> svd(matrix, Eigen::ComputeThinU | Eigen::ComputeThinV);
  const auto& values = svd.singularValues();
  const double precision = context.attrs.get<DType>("T") == DType::kFloat64 ? std::numeric_limits<double>::epsilon()
                                                                            : std::numeric_limits<float>::epsilon();
  const double negligible = values[0] * precision * static_cast<double>(values.size());
  DenseMatrix<double> sides =
      matrix_times(adjoint_if(true, svd.matrixU()), matrix_at<double>(context.inputs[1], index));
  for (int64_t row = 0; row < values.size(); ++row) sides.row(row) *= values[row] > negligible ? 1 / values[row] : 0;
  store_matrix(results[0], index, matrix_times(svd.matrixV(), sides));
}

Arrays least_squares_kernel(const KernelContext& context) {
  require(context.inputs[2].number_at(0) >= 0, "l2_regularizer must not be negative");
  if (context.inputs[0].size() == 0) return {context.allocate()};
  if (!context.attrs.get<bool>("fast")) return matrix_kernel_in_double<solve_by_singular_values>(context);
  return matrix_kernel<solve_normal_equations<float>, solve_normal_equations<double>>(context);
}

ValueInfos qr_shape(const ShapeContext& context) {
  const MatrixBatch input(context.shape(0));
  const int64_t inner = context.attrs.get<bool>("full_matrices") ? input.rows : input.shorter_side();
  return {input.of({input.rows, inner}), input.of({inner, input.columns})};
}

/// Householder reflections that clear a matrix column by column. They are applied one at a time, because Eigen's
/// blocked form is far more code to compile.
template <typename T>
class Reflections {
 public:
  /// Finds the one that clears `column` below `row`, and applies it to that column and those after it.
  void clear_below(DenseMatrix<T>& matrix, int64_t row, int64_t column) {
    auto cleared = matrix.col(column).tail(matrix.rows() - row);
    Reflection& added = all_.emplace_back();
    T remainder = 0;
    cleared.makeHouseholder(added.direction, added.scale, remainder);
    cleared.setZero();
    matrix(row, column) = remainder;
    apply_last(matrix, column + 1);
  }
  void apply_last(DenseMatrix<T>& matrix, int64_t first_column) const { apply(all_.back(), matrix, first_column); }

  /// The product of them all, first to last, and `matrix`.
  DenseMatrix<T> times(DenseMatrix<T> matrix) const {
    for (auto each = all_.rbegin(); each != all_.rend(); ++each) apply(*each, matrix, 0);
    return matrix;
  }

 private:
  struct Reflection {
    Eigen::Matrix<T, Eigen::Dynamic, 1> direction;  ///< Without its first element, which is 1.
    T scale = 0;
  };

  static void apply(const Reflection& reflection, DenseMatrix<T>& matrix, int64_t first_column) {
    if (reflection.scale == 0) return;
    const int64_t length = reflection.direction.size();
    for (int64_t column = first_column; column < matrix.cols(); ++column) {
      T& head = matrix(matrix.rows() - length - 1, column);
      auto tail = matrix.col(column).tail(length);
      const T amount = reflection.scale * (head + reflection.direction.dot(tail));
      head -= amount;
      tail -= amount * reflection.direction;
    }
  }

  std::vector<Reflection> all_;
};

template <typename T>
void factor_qr(const KernelContext& context, int64_t index, Arrays& results) {
  DenseMatrix<T> r = matrix_at<T>(context.inputs[0], index);
  const int64_t inner = results[0].shape().dim(-1);
  Reflections<T> reflections;
  for (int64_t step = 0; step < std::min(r.rows(), r.cols()); ++step) reflections.clear_below(r, step, step);
  store_matrix(results[0], index, reflections.times(DenseMatrix<T>::Identity(r.rows(), inner)));
  store_matrix(results[1], index, r.topRows(inner));
}

/// Vectors that are not asked for are declared as empty, but TensorFlow's kernels give a scalar.
Shape unwanted_vectors_shape(const ShapeContext& context) { return context.is_running() ? Shape() : Shape{0}; }

ValueInfos svd_shape(const ShapeContext& context) {
  const MatrixBatch input(context.shape(0));
  const auto vectors = [&](int64_t length) {
    if (!context.attrs.get<bool>("compute_uv")) return unwanted_vectors_shape(context);
    return input.of({length, context.attrs.get<bool>("full_matrices") ? length : input.shorter_side()});
  };
  return {input.of({input.shorter_side()}), vectors(input.rows), vectors(input.columns)};
}

void factor_svd(const KernelContext& context, int64_t index, Arrays& results) {
  const bool wants_vectors = context.attrs.get<bool>("compute_uv");
  const auto store_vectors = [&](const auto& vectors_for) {
    for (size_t port = 1; wants_vectors && port < results.size(); ++port)
      store_matrix(results[port], index,
                   vectors_for(port, results[port].shape().dim(-2), results[port].shape().dim(-1)));
  };
  using Matrix = DenseMatrix<double>;
  if (context.inputs[0].size() == 0)
    return store_vectors([](size_t, int64_t rows, int64_t columns) { return Matrix::Identity(rows, columns); });
  const unsigned extent = context.attrs.get<bool>("full_matrices") ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                                                   : Eigen::ComputeThinU | Eigen::ComputeThinV;
  const Matrix matrix = matrix_at<double>(context.inputs[0], index);
  if (!matrix.allFinite()) {
    store_matrix(results[0], index, Matrix::Constant(results[0].shape().dim(-1), 1, NAN));
    return store_vectors([](size_t, int64_t rows, int64_t columns) { return Matrix::Constant(rows, columns, NAN); });
  }
  const Eigen::JacobiSVD<Matrix> svd(matrix, wants_vectors ? extent : 0);
  store_matrix(results[0], index, svd.singularValues());
  store_vectors([&](size_t port, int64_t, int64_t) { return port == 1 ? svd.matrixU() : svd.matrixV(); });
}

ValueInfos eigenvalues_shape(const ShapeContext& context) {
  const MatrixBatch input(context.shape(0));
  const bool wants_vectors = context.attrs.get<bool>("compute_v");
  return {input.of({input.side()}),
          wants_vectors ? input.of({input.side(), input.side()}) : unwanted_vectors_shape(context)};
}

/// Reads only the lower triangle. It works in the input's own type, so that it rounds and converges as TensorFlow does.
template <typename T>
void find_eigenvalues(const KernelContext& context, int64_t index, Arrays& results) {
  if (context.inputs[0].size() == 0) return;
  DenseMatrix<T> matrix = matrix_at<T>(context.inputs[0], index);
  const int64_t side = matrix.rows();
  T scale = 0;
  for (int64_t column = 0; column < side; ++column) {
    for (int64_t row = column; row < side; ++row) {
      matrix(column, row) = matrix(row, column);
      scale = std::max(scale, std::abs(matrix(row, column)));
    }
  }
  if (scale == 0 || side == 1) scale = 1;
  matrix /= scale;

  // Reflecting both the rows and the columns leaves three diagonals with the same eigenvalues.
  Reflections<T> reflections;
  for (int64_t step = 0; step + 2 < side; ++step) {
    reflections.clear_below(matrix, step + 1, step);
    matrix.transposeInPlace();
    reflections.apply_last(matrix, step);
  }
  const bool wants_vectors = context.attrs.get<bool>("compute_v");
  Eigen::SelfAdjointEigenSolver<DenseMatrix<T>> solver;
  solver.computeFromTridiagonal(matrix.diagonal(), matrix.diagonal(-1),
                                wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  require(solver.info() == Eigen::Success, "the eigenvalues do not converge; the matrix may hold a NaN");
  store_matrix(results[0], index, solver.eigenvalues() * scale);
  if (wants_vectors) store_matrix(results[1], index, reflections.times(solver.eigenvectors()));
}

Tensor transposed_inverse(const Tensor& matrix) { return op("MatrixInverse", {matrix}, Attrs().set("adjoint", true)); }

Tensors determinant_gradient(const GradientContext& context) {
  const Tensor scale = op("ExpandDims", {op("ExpandDims", {context.gradient() * context.output(), -1}), -1});
  return {scale * transposed_inverse(context.inputs[0])};
}

Tensors inverse_gradient(const GradientContext& context) {
  const Tensor& inverse = context.output();
  if (context.attrs.get<bool>("adjoint")) return {-matmul(inverse, matmul(context.gradient(), inverse, true))};
  return {-matmul(inverse, matmul(context.gradient(), inverse, false, true), true)};
}

Tensors solve_gradient(const GradientContext& context) {
  const bool is_adjoint = context.attrs.get<bool>("adjoint");
  const Tensor right = op("MatrixSolve", {context.inputs[0], context.gradient()}, Attrs().set("adjoint", !is_adjoint));
  return {-(is_adjoint ? matmul(context.output(), right, false, true) : matmul(right, context.output(), false, true)),
          right};
}

}  // namespace

void register_linear_algebra_ops(OpRegistry& ops) {
  constexpr auto kDeterminantKernel = matrix_kernel<find_determinant<float>, find_determinant<double>>;
  ops["MatrixDeterminant"] = {determinant_shape<1>, kDeterminantKernel, determinant_gradient};
  ops["LogMatrixDeterminant"] = {determinant_shape<2>, kDeterminantKernel};
  ops["MatrixInverse"] = {square_matrix_shape, matrix_kernel<invert_matrix<float>, invert_matrix<double>>,
                          inverse_gradient};
  ops["MatrixSolve"] = {square_solution_shape<merge_shapes>, matrix_kernel<solve_matrix<float>, solve_matrix<double>>,
                        solve_gradient};
  ops["MatrixTriangularSolve"] = {square_solution_shape<broadcast_shapes>, triangular_solve_kernel};
  ops["MatrixSolveLs"] = {least_squares_shape, least_squares_kernel};
  ops["Lu"] = {lu_shape, matrix_kernel<factor_lu<float>, factor_lu<double>>};
  ops["Cholesky"] = {square_matrix_shape, matrix_kernel<factor_cholesky<float>, factor_cholesky<double>>};
  ops["Qr"] = {qr_shape, matrix_kernel<factor_qr<float>, factor_qr<double>>};
  ops["Svd"] = {svd_shape, matrix_kernel_in_double<factor_svd>};
  ops["SelfAdjointEigV2"] = {eigenvalues_shape, matrix_kernel<find_eigenvalues<float>, find_eigenvalues<double>>};
  register_diagonal_ops(ops);
}

}  // namespace tracescope::inline engine
