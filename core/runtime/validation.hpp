#pragma once

#include <string_view>

#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// Throws InputError for a negative size, or a null or misaligned pointer.
void require_valid_view(MatrixView view, std::string_view what);

/// Throws InputError unless the data has a feature, and at least `least_rows` samples.
void require_shape(Index rows, Index cols, Index least_rows);

/// Throws InputError unless `out` is real, has the input's rows and `cols` columns, and its own
/// memory.
void require_output(MatrixView input, MutableView out, Index cols);

/// Throws InputError that names the first NaN or infinity, if there is one. It brings every entry
/// to the host, so call it once a sum has shown that something is wrong.
/// `first_row` is the number that the message gives to the first row.
void require_finite(Workspace& ws, MatrixView data, Index first_row = 0);
void require_finite(MatrixView host, Index first_row, Missing missing = Missing::error);

/// Runs `work`, which sees only a part of some input. If it fails for a NaN or an infinity in
/// `rows`, the error counts them from `first_row`.
template <class Work>
void numbering_rows(MatrixView rows, Index first_row, Missing missing, const Work& work) try {
  work();
} catch (const InputError&) {
  require_finite(rows, first_row, missing);
  throw;
}

}  // namespace gpupca::detail
