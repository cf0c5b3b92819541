#include "gpupca/io.hpp"
#include "io/files.hpp"
#include "io/image.hpp"
#include "io/image_folder.hpp"
#include "io/npy.hpp"

namespace gpupca::io {
namespace {

Data one_image(std::string_view file) {
  const auto image = std::make_shared<Image>(to_grey(decode_image(file)));
  Data data;
  data.view = {image->pixels.view().data, image->pixels.type(), 1,
               image->shape.size(),       image->shape.size(),  1};
  data.owner = image;
  data.image = image->shape;
  return data;
}

}  // namespace

Data load_data(const std::filesystem::path& path, const Context& context) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return load_image_folder(path, context);
  return reading(path, [&] {
    const auto file = std::make_shared<MappedFile>(path);
    if (is_npy(file->bytes())) return samples_of(parse_npy(file->bytes(), file));
    if (is_image(file->bytes())) return one_image(file->bytes());
    throw FileError(file->bytes().empty()
                        ? "it is empty"
                        : "it is not a .npy array, an image or a folder of images");
  });
}

}  // namespace gpupca::io
