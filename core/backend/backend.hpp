#pragma once

#include <cstdlib>
#include <string>
#include <utility>

#include "core/backend/capabilities.hpp"
#include "core/backend/centered.hpp"
#include "core/base/memory_meter.hpp"
#include "core/base/random.hpp"
#include "gpupca/sparse.hpp"

namespace gpupca::detail {

/// The longest sum of products of two signed bytes that int32 always holds: 128^2 k < 2^31.
inline constexpr Index kMaxByteDepth = 131071;

/// Dense linear algebra on one kind of hardware. Every algorithm is written against this class.
///
/// Views point into the backend's memory unless they are called `host`, and are not empty. A set of
/// vectors has one vector per row. "Real" is float32 or float64, the same throughout a call.
/// Outputs have contiguous rows unless the operation says otherwise, and a symmetric matrix is its
/// lower triangle: the rest is never read and may be overwritten. Work may be queued; `download`
/// and `synchronize` wait for it.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual BackendKind kind() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual CostModel costs() const = 0;
  [[nodiscard]] virtual Capabilities capabilities() const = 0;
  [[nodiscard]] virtual Index free_bytes() const = 0;

  /// Bracket each call of the library, on the calling thread. A device may use `host_threads` for
  /// its copies.
  virtual void enter(int /*host_threads*/) {}
  virtual void leave() noexcept {}
  /// Throws InputError unless a caller's view, marked as on the device, can be read there.
  virtual void require_accessible(MatrixView /*view*/) {}

  /// Sets where the operations count their temporary memory, if anywhere. Returns the meter before.
  MemoryMeter* count_scratch_in(MemoryMeter* meter) { return std::exchange(meter_, meter); }

  /// Memory aligned to 64 bytes. Throws MemoryError. It may be released outside `enter` and
  /// `leave`.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// Copies between views of one type and shape, both with contiguous rows that do not overlap.
  virtual void upload(MatrixView host, MutableView out) = 0;
  virtual void download(MatrixView in, MutableView host) = 0;
  virtual void synchronize() = 0;

  virtual void zero(MutableView out) = 0;
  /// out = in, in any two layouts, or in place. With terms, they and `out` are of one real type;
  /// without, `out` is real, bytes, or of the type of `in`.
  virtual void convert(const Centered& in, MutableView out) = 0;
  /// total += in, where `total` is float64 and `in` has contiguous rows of any type.
  virtual void accumulate(MatrixView in, MutableView total) = 0;
  /// With d = in - shift, column by column: sums = [sum d; sum d^2]. `in` has any type and layout;
  /// `shift` (1 x cols) and `sums` (2 x cols) are float64. If `sums` has a third row, that is all 0
  /// if every entry is an integer from 0 to 255, and otherwise positive somewhere.
  virtual void moments(MatrixView in, MatrixView shift, MutableView sums) = 0;
  /// sums = [sum w d; sum w d^2], where w are the squares of `roots` (1 x rows, float64).
  virtual void weighted_moments(MatrixView in, MatrixView shift, MatrixView roots,
                                MutableView sums) = 0;
  /// Where the bytes of `gaps` are not 0, `data` takes the entries of `estimates`, and those become
  /// how far they have moved it. The other estimates become 0. Both are real, of any two types, and
  /// all have contiguous rows.
  virtual void replace_gaps(MatrixView gaps, MutableView estimates, MutableView data) = 0;
  /// Fills a real matrix, row by row, with `size` times the generator's next numbers.
  virtual void fill_random(Random random, double size, MutableView out) = 0;

  /// c = alpha a b, or c += alpha a b. Each operand has contiguous rows or contiguous columns.
  virtual void gemm(double alpha, MatrixView a, MatrixView b, MutableView c, bool add) = 0;
  /// out += a b, where both have any type and layout. It needs Capabilities::centers_in_products.
  virtual void centered_gemm(const Centered& /*a*/, const Centered& /*b*/, MutableView /*out*/) {
    throw BackendError("this backend does not center in its products");
  }
  /// symmetric += a' a. Without Capabilities::centers_in_products, `a` is real and contiguous,
  /// without terms.
  virtual void syrk(const Centered& a, MutableView symmetric) = 0;
  /// The same after each entry of `a` has been rounded to an integer: the nearest, or with a `seed`
  /// one of the two around it, at random and without bias. The terms and `symmetric` are float64,
  /// but `a` is evaluated in float32. It is fast where the integers fit 16 bits, and needs a
  /// product kind with that input.
  virtual void rounded_syrk(const Centered& /*a*/, std::optional<std::uint64_t> /*seed*/,
                            MutableView /*symmetric*/) {
    throw BackendError("this backend has no 16-bit product");
  }
  /// As `moments`, but d is what rounding (in - shift) * scale to the nearest integer takes away.
  /// `in` is real. It comes with rounded_syrk.
  virtual void rounding_errors(MatrixView /*in*/, MatrixView /*shift*/, double /*scale*/,
                               MutableView /*sums*/) {
    throw BackendError("this backend has no 16-bit product");
  }
  /// out = vectors symmetric.
  virtual void symm(MatrixView vectors, MatrixView symmetric, MutableView out) = 0;
  /// Where gemm is faster than symm, copies the lower triangle to the upper one and returns true.
  virtual bool mirror(MutableView /*symmetric*/) { return false; }
  /// symmetric += (a - 128)' (a - 128), exactly, from bytes with contiguous rows or columns to
  /// int32. The caller keeps the rows summed into one matrix within kMaxByteDepth.
  virtual void byte_syrk(MatrixView a, MutableView symmetric) = 0;
  /// out += (a - 128)' (b - 128), in the same way.
  virtual void byte_gemm(MatrixView a, MatrixView b, MutableView out) = 0;
  /// Centers and scales a cross-product that was summed from uncentered data.
  /// With float64 `terms` = [u; v; f; g; w] (5 x m), and in this order, so that integers cancel
  /// first: out_ij = ((in_ij - u_i v_j - v_i u_j) - (f_i g_j + g_i f_j)) w_i w_j. Both are
  /// symmetric; `in` is int32 or real, and `out` is real and may share the memory of an `in` of its
  /// size.
  virtual void center_cross_product(MatrixView in, MatrixView terms, MutableView out) = 0;
  /// out = vectors a' a from the raw data as it is stored, centering after each product. `a` has
  /// terms and contiguous rows. Its type and the vectors' are the input and the accumulator of a
  /// product kind of Operation::fused.
  virtual void apply_scatter(const Centered& /*a*/, MatrixView /*vectors*/, MutableView /*out*/) {
    throw BackendError("this backend has no fused product");
  }

  /// out = a x, in float64, with a vector in each *column* of `x` and `out`. `a` is real, and its
  /// arrays are in the backend's memory, with ascending indices. A device takes only CSR with
  /// float64 values, and offsets from 0 to `a.capacity`.
  virtual void sparse_gemm(const SparseView& a, MatrixView x, MutableView out) = 0;

  /// A step of a nearest-neighbor search. Row i of `keys` (float64) and `indices` (int32) lists the
  /// smallest (key, index) pairs so far, ascending. The pairs (offsets_j - 2 products_ij, first +
  /// j) are merged into it. `products` is int32 or real, in any layout, and `offsets` is one row of
  /// float64.
  virtual void keep_smallest(MatrixView products, MatrixView offsets, Index first, MutableView keys,
                             MutableView indices) = 0;

  /// The largest eigenvalues (1 x count, descending) of `symmetric`, and their vectors (count x m).
  /// Returns how many it gives: it may stop once their sum is above `enough`.
  virtual Index eigh(MatrixView symmetric, MutableView values, MutableView vectors,
                     double enough) = 0;
  /// The singular values (1 x m, descending) and left singular vectors (m x m, one per row) of an
  /// m x m float64 matrix with contiguous rows.
  virtual void svd(MatrixView matrix, MutableView values, MutableView vectors) = 0;
  /// Householder: vectors = factor q, with `factor` lower triangular (zeros above) and the rows of
  /// q orthonormal. `vectors`, no more of them than their length, become q if `keep_q`.
  virtual void qr(MutableView vectors, MutableView factor, bool keep_q) = 0;

  /// Stacks of float64 matrices lie one below another. A device offers these two; the host's cores
  /// take whole problems side by side instead. squares_i = a_i' a_i, for `count` matrices.
  virtual void syrk_many(MatrixView /*a*/, MutableView /*squares*/, Index /*count*/) {
    throw BackendError("this backend has no batched product");
  }
  /// All eigenvalues (count x m, ascending) and vectors of a stack of symmetric matrices, stored in
  /// full. `failures` (count x 1, int32) is not 0 for those that did not converge.
  virtual void eigh_many(MatrixView /*squares*/, MutableView /*values*/, MutableView /*vectors*/,
                         MutableView /*failures*/) {
    throw BackendError("this backend has no batched eigensolver");
  }

 protected:
  MemoryMeter* meter_ = nullptr;
};

/// The CUDA module's entry point. It returns a new backend, or throws BackendError.
using CreateBackend = Backend* (*)(int device, void* stream);
/// Its name. Raise the number with every change to Backend, its types or the views.
#define GPUPCA_BACKEND_ENTRY gpupca_create_backend_v9

/// Calls `function` with a zero of the C++ type of a real `type`.
template <class Function>
decltype(auto) with_real_type(ElementType type, Function&& function) {
  if (type == ElementType::float32) return function(float{});
  return function(double{});
}

/// The built-in type that the values of an element type are computed with.
template <class T>
using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

/// Whether rows are contiguous and do not overlap: the layout that BLAS calls row-major.
inline bool has_contiguous_rows(MatrixView view) {
  return view.col_stride == 1 && view.row_stride >= view.cols;
}

inline bool is_contiguous(MatrixView view) {
  return has_contiguous_rows(view) || has_contiguous_rows(view.transposed());
}

/// Whether a column's entries lie closer together than a row's.
inline bool lies_by_columns(MatrixView view) {
  return view.col_stride != 1 && std::abs(view.row_stride) <= std::abs(view.col_stride);
}

}  // namespace gpupca::detail
