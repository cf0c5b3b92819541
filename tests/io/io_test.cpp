// What only a C++ caller of libgpupca_io can meet. tests/command covers the rest.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>

#include "gpupca/gpupca.hpp"
#include "gpupca/io.hpp"

namespace gpupca::io {
namespace {

Data random_images(Index count) {
  Matrix pixels(ElementType::uint8, count, 30);
  std::mt19937 random(1);
  std::generate_n(pixels.mutable_view().at<std::uint8_t>(), count * 30, std::ref(random));
  Data data = data_of(std::move(pixels));
  data.schema.image = ImageShape{5, 6};
  return data;
}

/// Like a pipe that can be reopened: it starts again at row 0, and otherwise gives the next rows.
Data as_sequential_stream(const Data& images) {
  const MatrixView view = images.view;
  Data data = data_of(RowSource{view.type, view.rows, view.cols,
                                [view, next = Index{0}](Index first, MutableView buffer) mutable {
                                  if (first == 0) next = 0;
                                  EXPECT_EQ(first, next);
                                  return view.row_range(std::exchange(next, next + buffer.rows),
                                                        buffer.rows);
                                }});
  data.schema = images.schema;
  return data;
}

bool same_pixels(const Picture& a, const Picture& b) {
  return std::ranges::equal(a.pixels.values<std::uint8_t>(), b.pixels.values<std::uint8_t>());
}

TEST(Pictures, ReadAStreamInOrder) {
  const Data images = random_images(40);
  const Data stream = as_sequential_stream(images);
  const Model model = fit(Context(), images.view, {.components = 3});
  EXPECT_TRUE(same_pixels(reconstruction_sheet(model, stream, {31, 2, 17}, {3}),
                          reconstruction_sheet(model, images, {31, 2, 17}, {3})));
  const Matrix scores = model.transform(images.view);
  EXPECT_TRUE(same_pixels(scatter_picture(scores, stream, {"x", "y"}),
                          scatter_picture(scores, images, {"x", "y"})));
}

TEST(Service, AModelAndAnUploadNeedNoFile) {
  Data faces = random_images(40);
  faces.schema.preprocessing = Preprocessing{.resize = Size{5, 6}, .bits = 8};
  const SavedModel saved = model_from_bytes(
      model_to_bytes({fit(Context(), faces.view, {.components = 3}), faces.schema}));
  const std::string upload = "P5 12 10 255 " + std::string(120, 'A');
  const Data sample = decode_image_for(saved, upload);
  ASSERT_EQ(sample.view.cols, 30);
  EXPECT_EQ(sample.view(0, 17), 'A');
  EXPECT_THROW(decode_image_for(saved, upload.substr(0, 50)), FileError);
  EXPECT_THROW(decode_image_for(saved, "1,2,3"), FileError);
  EXPECT_THROW(decode_image_for(saved, upload, {.resize = Size{6, 5}}), OptionError);
}

TEST(OptionError, NamesTheFieldsOfLoadOptions) {
  const std::string path = testing::TempDir() + "gpupca-years.csv";
  std::ofstream(path) << "who,2019,2020,2021\nA,1,5,2\nB,7,3,4\n";
  try {
    load_data(path);
    ADD_FAILURE() << "it was read";
  } catch (const OptionError& error) {
    EXPECT_NE(std::strstr(error.what(), "set LoadOptions::header to true"), nullptr);
    EXPECT_EQ(std::strstr(error.what(), "--"), nullptr);
  }
  EXPECT_EQ(load_data(path, {.header = true}).view.rows, 2);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace gpupca::io
