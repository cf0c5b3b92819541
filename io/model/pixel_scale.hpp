#pragma once

#include "gpupca/io/model_file.hpp"

namespace gpupca::io::detail {

/// Makes sure that images are on the scale of those that the model was fitted to. Image files are
/// scaled to 0..1 if those were. Any other difference throws InputError.
void match_pixel_scale(const SavedModel& saved, Data& data);

}  // namespace gpupca::io::detail
