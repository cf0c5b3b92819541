#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpupca/io/model_file.hpp"

namespace gpupca::io {

struct Picture {
  ImageShape shape;  ///< in the order of rows
  Matrix pixels;     ///< height x (width * channels), uint8 or uint16
};

/// One image file, upright, gray or in colour as it is stored. Transparency is dropped.
GPUPCA_API Picture load_picture(const std::filesystem::path& path);
GPUPCA_API void save_png(const std::filesystem::path& path, const Picture& picture);

/// The mean and the first `count` components, each at full contrast, with its fraction of variance.
GPUPCA_API Picture eigenface_sheet(const Model& model, ImageShape image, Index count);
/// The data's `rows`, each above its reconstructions from the first so many `components`.
GPUPCA_API Picture reconstruction_sheet(const Model& model, const Data& data,
                                        const std::vector<Index>& rows,
                                        const std::vector<Index>& components);
/// The first two columns of `points`, which has a row for each of the data's: dots coloured by
/// label, under thumbnails if the samples are images. One column is drawn against the row's number.
GPUPCA_API Picture scatter_picture(MatrixView points, const Data& data,
                                   const std::vector<std::string>& axis_titles);
/// Up to `count` of the rows 0 to total - 1, evenly spread.
GPUPCA_API std::vector<Index> spread_rows(Index total, Index count);

/// One self-contained HTML page about a model and the data that it was fitted to.
GPUPCA_API void save_report(const std::filesystem::path& path, const Model& model, const Data& data,
                            const std::string& title);

struct Compression {
  Picture picture;                ///< rebuilt and rounded
  std::vector<Index> components;  ///< for each channel
  double error = 0;               ///< |original - picture| / |original|
  double psnr = 0;                ///< in dB; infinite if nothing was lost
  double stored_share = 0;  ///< means, components and scores, as a fraction of the pixel values
};

/// Rebuilds each channel from a PCA whose samples are the picture's rows.
GPUPCA_API Compression compress(const Context& context, const Picture& picture,
                                Components components);

}  // namespace gpupca::io
