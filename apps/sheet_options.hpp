#pragma once

#include "apps/steps.hpp"

/// What the options say about a sheet of images.
namespace gpupca::app {

/// That of --image-shape, or else the schema's.
io::ImageShape image_shape_to_draw(const Arguments& arguments, const io::Schema& schema);

/// Those of --show. Or else -n rows, by default `usual_count`, evenly spread over the `preferred`
/// ones if there are any, or over all.
std::vector<Index> rows_to_draw(const Arguments& arguments, const io::Data& data, Index usual_count,
                                const std::vector<Index>& preferred = {});

/// Draws some of the samples into the output, as the images that `schema` describes.
void write_sheet(const Steps& steps, io::Data data, const io::Schema& schema);

}  // namespace gpupca::app
