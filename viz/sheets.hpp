#pragma once

#include "viz/drawing.hpp"

/// Grids of images with captions.
namespace gpupca::io::detail {

struct SheetLayout {
  Index columns = kSheetColumns;
  Index most_side = Index{1} << 30;  ///< larger images are shrunk
};

/// The tiles `first` to `first + count - 1`, where the mean is tile 0 and component c is tile c
/// + 1.
Drawing eigenface_drawing(const Model& model, ImageShape image, Index first, Index count,
                          SheetLayout layout);
Drawing reconstruction_drawing(const Model& model, const Data& data, const std::vector<Index>& rows,
                               const std::vector<Index>& components, SheetLayout layout);

}  // namespace gpupca::io::detail
