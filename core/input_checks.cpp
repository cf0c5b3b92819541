#include "core/input_checks.hpp"

#include <cmath>
#include <cstdint>

#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {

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

void require_finite(MatrixView host, Index first_row) {
  for (Index i = 0; i < host.rows; ++i) {
    for (Index j = 0; j < host.cols; ++j) {
      const double entry = host(i, j);
      if (std::isfinite(entry)) continue;
      throw InputError(text("the data holds ", std::isnan(entry) ? "NaN" : "infinity", " at row ",
                            first_row + i, ", column ", j, " (counting from 0)"));
    }
  }
}

}  // namespace gpupca
