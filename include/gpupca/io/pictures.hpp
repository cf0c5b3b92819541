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

namespace detail {
struct Drawing;
}

/// A sheet or a plot, which can become pixels or SVG. Copies share it.
struct Figure {
  std::shared_ptr<const detail::Drawing> drawing;
};

/// Gray if the figure has no color.
GPUPCA_API Picture picture_of(const Figure& figure);
/// Writes .svg or .png by the path's extension.
GPUPCA_API void save_figure(const std::filesystem::path& path, const Figure& figure);

inline constexpr Index kSheetColumns = 8;

/// The mean and the first `count` components, each at full contrast, with its fraction of variance.
GPUPCA_API Figure eigenface_figure(const Model& model, ImageShape image, Index count,
                                   Index columns = kSheetColumns);
/// The data's `rows`, which are images. A missing pixel is black.
GPUPCA_API Figure sample_figure(const Data& data, const std::vector<Index>& rows,
                                Index columns = kSheetColumns);
/// The data's `rows`, each above its reconstructions from the first so many `components`.
GPUPCA_API Figure reconstruction_figure(const Model& model, const Data& data,
                                        const std::vector<Index>& rows,
                                        const std::vector<Index>& components,
                                        Index columns = kSheetColumns);
/// The data's `rows`, each above what the model imputes for it.
GPUPCA_API Figure imputation_figure(const Model& model, const Data& data,
                                    const std::vector<Index>& rows, Index columns = kSheetColumns);
/// The probes' `rows`, each beside its matches, which are rebuilt from their scores. `columns`
/// counts the probes side by side.
GPUPCA_API Figure match_figure(const Gallery& gallery, const Data& probes, const Matches& matches,
                               const std::vector<Index>& rows, Index columns = 2);
/// The first two columns of `points`, which has a row for each of the data's: markers by label,
/// with some names, or thumbnails if the samples are images. One column is drawn against the row's
/// number.
GPUPCA_API Figure scatter_figure(MatrixView points, const Data& data,
                                 const std::vector<std::string>& axis_titles);

/// Three of these figures as pixels.
inline Picture eigenface_sheet(const Model& model, ImageShape image, Index count) {
  return picture_of(eigenface_figure(model, image, count));
}
inline Picture reconstruction_sheet(const Model& model, const Data& data,
                                    const std::vector<Index>& rows,
                                    const std::vector<Index>& components) {
  return picture_of(reconstruction_figure(model, data, rows, components));
}
inline Picture scatter_picture(MatrixView points, const Data& data,
                               const std::vector<std::string>& axis_titles) {
  return picture_of(scatter_figure(points, data, axis_titles));
}

/// Up to `count` of the rows 0 to total - 1, evenly spread.
GPUPCA_API std::vector<Index> spread_rows(Index total, Index count);

/// One self-contained HTML page about a model and the data that it was fitted to, with
/// these `weights` if any.
GPUPCA_API void save_report(const std::filesystem::path& path, const Model& model, const Data& data,
                            const std::string& title, std::span<const double> weights = {});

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
