#include <fmt/format.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "gpupca/io.hpp"
#include "io/canvas.hpp"

namespace gpupca::io {
namespace {

constexpr Index kColumns = 8;

void require_drawable(const Model& model, ImageShape image, Index count) {
  if (image.height < 1 || image.size() != model.n_features() ||
      (image.channels != 1 && image.channels != 3)) {
    throw InputError(fmt::format("images of {} x {} x {} do not have the model's {} features",
                                 image.height, image.width, image.channels, model.n_features()));
  }
  if (count < 1) throw InputError("there is nothing to draw");
}

Index rows_for(Index tiles) { return (tiles + kColumns - 1) / kColumns; }

}  // namespace

Picture eigenface_sheet(const Model& model, ImageShape image, Index count) {
  require_drawable(model, image, count);
  const Index tiles = 1 + std::min(count, model.n_components());
  TileSheet sheet(image, rows_for(tiles), std::min(tiles, kColumns));
  const MatrixView mean = row_major(model.mean().data(), 1, model.n_features());
  sheet.draw(0, 0, mean, full_contrast(mean), "mean");
  for (Index tile = 1; tile < tiles; ++tile) {
    const MatrixView component = model.components().view().row_range(tile - 1, 1);
    sheet.draw(tile / kColumns, tile % kColumns, component, full_contrast(component),
               fmt::format("{}: {:.2f}%", tile, 100 * model.explained_variance_ratio()[tile - 1]));
  }
  return std::move(sheet).finish();
}

Picture reconstruction_sheet(const Model& model, MatrixView data, ImageShape image, Index count) {
  const Index tiles = std::min(count, data.rows);
  require_drawable(model, image, tiles);
  const Index step = data.rows / tiles;
  const MatrixView shown{data.data,      data.type, tiles, data.cols, step * data.row_stride,
                         data.col_stride};
  const Matrix rebuilt = model.reconstruct(shown);
  const Contrast contrast =
      data.type == ElementType::uint8 ? Contrast{0, 255} : full_contrast(shown);
  TileSheet sheet(image, 2 * rows_for(tiles), std::min(tiles, kColumns));
  for (Index tile = 0; tile < tiles; ++tile) {
    const Index row = 2 * (tile / kColumns);
    sheet.draw(row, tile % kColumns, shown.row_range(tile, 1), contrast,
               fmt::format("row {}", tile * step));
    sheet.draw(row + 1, tile % kColumns, rebuilt.view().row_range(tile, 1), contrast,
               fmt::format("k = {}", model.n_components()));
  }
  return std::move(sheet).finish();
}

}  // namespace gpupca::io
