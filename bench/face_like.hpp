#pragma once

#include "gpupca/view.hpp"

namespace gpupca::bench {

/// Fills row-major `out` with seeded data whose i-th variance falls as i^-1.2, as that of faces
/// does. Bytes spread about 128; other types hold those values, unrounded, over 255.
/// With `flat`, all variances are the same.
void fill_face_like(MutableView out, bool flat = false);

}  // namespace gpupca::bench
