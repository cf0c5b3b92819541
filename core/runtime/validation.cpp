#include "core/runtime/validation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {

void require_valid_view(MatrixView view, std::string_view what) {
  if (view.rows < 0 || view.cols < 0) {
    throw InputError(text(what, " has a negative size: ", view.rows, " x ", view.cols));
  }
  if (view.empty()) return;
  if (view.data == nullptr) throw InputError(text(what, " is a null pointer"));
  if (reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.type) != 0) {
    throw InputError(text(what, " is not aligned for ", name_of(view.type)));
  }
}

void require_shape(Index rows, Index cols, Index least_rows) {
  if (rows < least_rows) {
    throw InputError(text("the data needs at least ", least_rows,
                          least_rows == 1 ? " sample" : " samples", ", but has ", rows));
  }
  if (cols == 0) throw InputError("the data has no features");
}

void require_output(MatrixView input, MutableView out, Index cols) {
  require_valid_view(out, "the output");
  if (out.rows != input.rows || out.cols != cols) {
    throw InputError(
        text("the output must be ", input.rows, " x ", cols, ", not ", out.rows, " x ", out.cols));
  }
  if (out.type != ElementType::float32 && out.type != ElementType::float64) {
    throw InputError(text("the output must be float32 or float64, not ", name_of(out.type)));
  }
  if (out.empty()) return;
  if (out.data == input.data) throw InputError("the output cannot share the input's memory");
  const Index down = std::abs(out.row_stride);
  const Index across = std::abs(out.col_stride);
  const bool rows_apart = out.rows == 1 || down > (out.cols - 1) * across;
  const bool cols_apart = out.cols == 1 || across > (out.rows - 1) * down;
  if (!(rows_apart && (out.cols == 1 || across > 0)) &&
      !(cols_apart && (out.rows == 1 || down > 0))) {
    throw InputError("the output's strides make its entries overlap");
  }
}

void require_finite(MatrixView host, Index first_row, Missing missing) {
  for (Index i = 0; i < host.rows; ++i) {
    for (Index j = 0; j < host.cols; ++j) {
      const double entry = host(i, j);
      if (std::isfinite(entry) || (std::isnan(entry) && missing != Missing::error)) continue;
      const std::string place =
          text(" at row ", first_row + i, ", column ", j, " (counting from 0)");
      if (std::isnan(entry)) throw MissingValueError("the data holds NaN" + place);
      throw InputError("the data holds infinity" + place);
    }
  }
}

void require_finite(Workspace& ws, MatrixView data, Index first_row) {
  const Index step = 1 + (Index{1} << 16) / data.cols;
  for (Index first = 0; first < data.rows; first += step) {
    const Table rows = download(ws, data.row_range(first, std::min(step, data.rows - first)));
    require_finite(rows.view(), first_row + first);
  }
}

}  // namespace gpupca::detail
