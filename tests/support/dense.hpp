#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/base/table.hpp"
#include "gpupca/matrix.hpp"

/// Float64 arithmetic for expected values, independent of the backends.
namespace gpupca::test {

Table tabulate(Index rows, Index cols, const std::function<double(Index, Index)>& entry);
Table table_of(MatrixView view);
inline Table table_of(const Matrix& matrix) { return table_of(matrix.view()); }
Table transposed(const Table& a);
Table product(const Table& a, const Table& b);
Table identity(Index order);
/// Infinite if the shapes differ or an entry is NaN.
double largest_difference(MatrixView a, MatrixView b);
/// The same for results, which may be temporaries.
template <class A, class B>
requires std::is_same_v<A, Matrix> || std::is_same_v<B, Matrix>
double largest_difference(const A& a, const B& b) {
  return largest_difference(MatrixView(a), MatrixView(b));
}
double largest_entry(MatrixView a);
std::vector<double> column_norms(const Table& a);
/// All of them, descending.
std::vector<double> singular_values(const Table& a);

Table gaussian(Index rows, Index cols, std::uint64_t seed);
/// Data whose centered singular values are `spectrum`, at most rows - 1 of them, about the origin.
Table planted(Index rows, Index cols, const std::vector<double>& spectrum, std::uint64_t seed);
/// first * (i + 1)^-decay. Faces have a decay of about 0.6.
std::vector<double> power_law(Index count, double decay, double first = 1);
/// Integers from 0 to `largest` with a face-like spectrum.
Table pixels(Index rows, Index cols, std::uint64_t seed, double largest = 255);

inline constexpr std::array kReals = {ElementType::float32, ElementType::float64};

enum class Layout { rows, columns, padded_rows, padded_columns, scattered, reversed };

/// A table cast to a type and stored in a layout. Gaps hold NaN, or the largest integer.
class Stored {
 public:
  Stored(const Table& entries, ElementType type, Layout layout = Layout::rows);

  [[nodiscard]] MutableView view() const { return view_; }
  operator MatrixView() const { return view_; }
  /// The memory as a whole, gaps included.
  [[nodiscard]] MatrixView memory() const { return memory_; }

 private:
  Matrix memory_;
  MutableView view_;
};

}  // namespace gpupca::test
