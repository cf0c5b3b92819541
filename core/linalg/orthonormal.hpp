#pragma once

#include <vector>

#include "core/base/random.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// Fills the rows with random entries; each row's length is about 1.
void fill_random(Workspace& ws, Random& random, MutableView vectors);

/// Replaces the rows by orthonormal ones Q, and returns the lower triangle L of vectors = L Q.
Table factor_rows(Workspace& ws, MutableView vectors);

/// Makes the rows orthonormal, first to last, and flips the sign of none.
void orthonormalize(Workspace& ws, MutableView vectors);

/// Subtracts from `vectors` their parts along the orthonormal `basis`: overlaps = vectors basis'.
void project_out(Workspace& ws, MatrixView basis, MutableView vectors, MutableView overlaps);

/// Bounds a loop that repeats a projection until the rows stop shrinking. Two or three passes are
/// enough in sound arithmetic, so this throws BackendError after many.
void require_few_passes(int passes);

/// Replaces the rows after the first `good` by random ones, orthonormal to all before them.
void complete_basis(Workspace& ws, Random& random, MutableView vectors, Index good);

}  // namespace gpupca::detail
