// Which axis of an array counts the samples, and what image each of them is.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "io/array/integer_rounding.hpp"
#include "io/array/stored_array.hpp"

namespace gpupca::io::detail {
namespace {

Axis pixel_order_of(Habit habit) { return habit == Habit::matlab ? Axis::columns : Axis::rows; }

std::optional<ImageShape> image_of(const std::vector<Index>& sizes) {
  if (sizes.size() == 2) return ImageShape{sizes[0], sizes[1]};
  if (sizes.size() != 3) return std::nullopt;
  if (sizes[2] == 1 || sizes[2] == 3) return ImageShape{sizes[0], sizes[1], sizes[2]};
  if (sizes[0] == 1) return ImageShape{sizes[1], sizes[2]};
  return std::nullopt;
}

/// The image of each sample of an array of more than 2 dimensions.
std::optional<ImageShape> image_in_stack(const std::vector<Index>& shape, Axis samples) {
  const Index first = samples == Axis::rows ? 1 : 0;
  return image_of({shape.begin() + first, shape.end() - 1 + first});
}

bool same_size(const std::optional<ImageShape>& a, const std::optional<ImageShape>& b) {
  return a && b && a->height == b->height && a->width == b->width && a->channels == b->channels;
}

/// The axis that the user names, or else the only one that `fits`, or else the usual one.
template <class Fits>
Axis choose_axis(const Wanted& wanted, Axis usual, const Fits& fits) {
  if (wanted.options.samples) return *wanted.options.samples;
  if (fits(Axis::rows) == fits(Axis::columns)) return usual;
  return fits(Axis::rows) ? Axis::rows : Axis::columns;
}

std::optional<ImageShape> expected_image(const Wanted& wanted) {
  return wanted.options.image_shape ? wanted.options.image_shape : wanted.schema.image;
}

/// How many features would settle which axis of a matrix has the samples, or 0.
Index expected_features(Index stored_cols, const Wanted& wanted) {
  if (const std::optional<ImageShape> image = expected_image(wanted)) return image->size();
  // A count of features alone transposes no matrix, unless the model's own data was transposed.
  return wanted.schema.samples == Axis::columns || stored_cols == 1 ? wanted.features : 0;
}

void apply_image_shape(Data& data, Habit habit, const LoadOptions& options) {
  data.schema.usual_pixel_order = pixel_order_of(habit);
  std::optional<ImageShape>& image = data.schema.image;
  if (!options.image_shape) {
    if (!options.pixel_order) return;
    throw OptionError("a pixel order needs an image shape",
                      {{"give the shape", {{"image_shape", "HxW"}}}});
  }
  image = options.image_shape;
  image->order = options.pixel_order.value_or(pixel_order_of(habit));
  if (image->size() != data.view.cols) {
    throw InputError(fmt::format("the image shape has {} values, but the data is {} x {}",
                                 image->size(), data.view.rows, data.view.cols));
  }
  data.notes.push_back(image->order == Axis::rows
                           ? "pixels run along rows (else: --pixel-order columns)"
                           : "pixels run down columns (else: --pixel-order rows)");
}

Axis sample_axis_of(Index rows, Index cols, const Wanted& wanted) {
  const Index features = expected_features(cols, wanted);
  const Axis usual = rows == features ? wanted.schema.samples : Axis::rows;
  return choose_axis(wanted, usual, [&](Axis axis) {
    return features > 0 && (axis == Axis::rows ? cols : rows) == features;
  });
}

/// `matrix` has a sample per row, and its file had them along `samples`.
Data with_axis_noted(Data matrix, Axis samples, Habit habit, const Wanted& wanted,
                     const std::string& what) {
  const MatrixView stored = samples == Axis::rows ? matrix.view : matrix.view.transposed();
  matrix.schema.samples = samples;
  const bool guessed = habit == Habit::matlab && !wanted.options.samples &&
                       expected_features(stored.cols, wanted) == 0;
  matrix.notes.insert(matrix.notes.begin(),
                      fmt::format("{} is {} x {}, with a sample per {}{}", what, stored.rows,
                                  stored.cols, samples == Axis::rows ? "row" : "column",
                                  guessed ? " (else: --samples columns, or --image-shape)" : ""));
  apply_image_shape(matrix, habit, wanted.options);
  return matrix;
}

/// The pixels keep the order that the file's own program would flatten them in.
Data pixels_of(const StoredArray& cube, Bands bands, Habit habit, const Wanted& wanted,
               const std::string& what) {
  const std::vector<Index>& shape = cube.shape;
  const bool are_first = bands == Bands::first;
  if (wanted.features == 0) {
    StoredArray flat = cube;
    flat.shape = are_first ? std::vector{shape[0], shape[1] * shape[2]}
                           : std::vector{shape[0] * shape[1], shape[2]};
    require_negligible_rounding(flat, are_first ? Axis::columns : Axis::rows);
  }
  Data data = matrix_of(cube, are_first ? Axis::rows : Axis::columns, pixel_order_of(habit));
  data.view = data.view.transposed();
  data.schema.bands = bands;
  data.schema.usual_pixel_order = pixel_order_of(habit);
  data.notes.push_back(
      fmt::format("{} is {}; each pixel is a sample, {}", what, fmt::join(shape, " x "),
                  habit == Habit::matlab ? "column after column" : "row after row"));
  return data;
}

}  // namespace

Data oriented(Data matrix, Habit habit, const Wanted& wanted, const std::string& what) {
  // A table for a model of columns may have more lines than the model has features.
  const std::vector<std::string>& features = wanted.schema.feature_names;
  const bool names_features = !wanted.options.samples && wanted.schema.samples == Axis::columns &&
                              !features.empty() && matrix.view.rows > wanted.features &&
                              std::ranges::count(matrix.names, features.back()) > 0 &&
                              std::ranges::count(matrix.schema.feature_names, features.back()) == 0;
  const Axis samples =
      names_features ? Axis::columns : sample_axis_of(matrix.view.rows, matrix.view.cols, wanted);
  if (samples == Axis::columns) {
    matrix.view = matrix.view.transposed();
    std::swap(matrix.names, matrix.schema.feature_names);
    matrix.labels.clear();
  }
  return with_axis_noted(std::move(matrix), samples, habit, wanted, what);
}

Data samples_of(StoredArray array, Habit habit, const Wanted& wanted, const std::string& what) {
  std::vector<Index>& shape = array.shape;
  if (const std::optional<Bands> bands =
          wanted.options.bands ? wanted.options.bands : wanted.schema.bands;
      bands && shape.size() == 3)
    return pixels_of(array, *bands, habit, wanted, what);
  const std::optional<ImageShape> expected = expected_image(wanted);
  if (shape == std::vector{wanted.features} && wanted.features > 0) shape.insert(shape.begin(), 1);
  if (shape.size() == 2 && same_size(image_of(shape), expected) && shape[0] > 1 && shape[1] > 1) {
    shape.insert(habit == Habit::matlab ? shape.end() : shape.begin(), 1);  // a single image
  }
  const std::optional<Index> stream_above = wanted.options.stream_above;
  if (shape.size() <= 2) {
    const Axis axis = shape.size() == 2 ? sample_axis_of(shape[0], shape[1], wanted) : Axis::rows;
    if (wanted.features == 0) require_negligible_rounding(array, axis);
    return with_axis_noted(matrix_of(array, axis, Axis::rows, stream_above), axis, habit, wanted,
                           what);
  }

  const Axis order = pixel_order_of(habit);
  const Axis samples = choose_axis(
      wanted, order, [&](Axis axis) { return same_size(image_in_stack(shape, axis), expected); });
  if (wanted.features == 0) require_negligible_rounding(array, samples);
  Data data = matrix_of(array, samples, order, stream_above);
  data.schema.image = image_in_stack(shape, samples);
  if (data.schema.image) data.schema.image->order = order;
  data.notes.push_back(fmt::format(
      "{} is {}, with the samples along its {} axis{}", what, fmt::join(shape, " x "),
      samples == Axis::rows ? "first" : "last",
      shape.size() == 3 && wanted.features == 0 ? " (for a hyperspectral cube: --bands last)"
                                                : ""));
  apply_image_shape(data, habit, wanted.options);
  return data;
}

}  // namespace gpupca::io::detail
