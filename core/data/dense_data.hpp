#pragma once

#include "core/data/data_matrix.hpp"
#include "core/data/grid.hpp"
#include "core/data/samples.hpp"

namespace gpupca::detail {

/// How host data reaches a device.
struct Arrival {
  bool streams = false;      ///< it is sent again in every pass, and not kept there
  bool by_features = false;  ///< it is sent in chunks of columns, and not of rows
};

/// Dense samples: a view, a RowSource, or one rank's shard of either.
class DenseData : public DataMatrix {
 public:
  /// Makes the first pass over the data. Throws InputError if an entry is not finite, or a variance
  /// is outside float64's range.
  DenseData(Workspace& ws, const Samples& data, Preparation preparation, Arrival arrival = {})
      : DenseData(ws, data, {preparation, data.rows()}, arrival) {
    measure(data, {});
  }
  /// The same for data without weights, but the pass also forms `product`, by its spec, while the
  /// next chunk is on its way. Its matrix stays empty if the data's scale endangered the sums.
  /// `seed` picks rows to guess the mean.
  DenseData(Workspace& ws, const Samples& data, Preparation preparation, Arrival arrival,
            CrossProduct& product, std::uint64_t seed);

  [[nodiscard]] DataProfile profile() const override;
  [[nodiscard]] Index bytes() const override { return copy_.copy.bytes() + roots_.bytes(); }
  void for_each_block(Side side, ElementType type,
                      const std::function<void(const Centered&)>& visit) override {
    raw_.for_each_block(ws_, side, terms(type), roots_, visit);
  }
  [[nodiscard]] MatrixView block_shape(Side side) const override { return raw_.block_shape(side); }
  void multiply(Side side, MatrixView vectors, MutableView out) override {
    multiply_raw(side, terms(vectors.type), vectors, out);
  }
  CrossProduct cross_product(const ProductSpec& spec) override;
  Buffer sampled_cross_product(Side side, Index rows) override;

 protected:
  using Visit = std::function<void(MatrixView chunk)>;

  DenseData(Workspace& ws, Samples raw, ColumnStatistics columns, Arrival arrival)
      : DataMatrix(ws, std::move(columns)), arrival_(arrival), raw_(std::move(raw)) {}

  /// The terms that turn the raw entries into A's.
  [[nodiscard]] virtual Table host_terms(ElementType type) const;
  /// Throws InputError if a column whose squares have vanished differs from `origin` after all.
  void require_no_underflow(const std::vector<double>& origin) const;
  [[nodiscard]] const Samples& raw() const { return raw_; }

 private:
  MatrixView terms(ElementType type);
  void measure(const Samples& data, const Visit& visit);
  [[nodiscard]] std::vector<double> first_counted_row(const Samples& data) const;
  Table scan(const Samples& data, const Visit& visit);
  void multiply_raw(Side side, MatrixView terms, MatrixView vectors, MutableView out);
  Buffer center_exact(Buffer sum, const ProductSpec& spec);
  void find_grid();
  /// Q' Q or Q Q', where Q is the data with these terms, rounded.
  Buffer integer_product(const ProductSpec& spec, const Table& terms);
  CrossProduct rounded_cross_product(const ProductSpec& spec);
  CrossProduct grid_cross_product(const ProductSpec& spec);

  Arrival arrival_;
  std::optional<Grid> grid_;  // that a sample of the entries lies on
  Resident copy_;             // on a device
  Samples raw_;
  Buffer float_terms_, double_terms_;
  Buffer roots_;  // of the weights of all ranks' rows; empty without weights
};

}  // namespace gpupca::detail
