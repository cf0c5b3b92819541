#pragma once

#include <string_view>

#include "gpupca/view.hpp"

namespace gpupca {

/// Throws InputError for a negative size, or a null or misaligned pointer.
void require_valid_view(MatrixView view, std::string_view what);

/// Throws InputError that names the first NaN or infinity, if there is one. It reads every entry,
/// so call it once a sum has shown that something is wrong. `first_row` is the view's place in the
/// data.
void require_finite(MatrixView host, Index first_row = 0);

}  // namespace gpupca
