#include "io/image_folder.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cstring>
#include <exception>

#include "io/files.hpp"
#include "io/image.hpp"

namespace gpupca::io {
namespace {

namespace fs = std::filesystem;

constexpr Index kFilesPerBatch = 256;  // between two reports of progress

/// Relative paths, sorted. Hidden folders hold thumbnails and checkpoints, and are left out.
std::vector<fs::path> list_files(const fs::path& folder) try {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    if (!entry->is_directory()) {
      files.push_back(entry->path().lexically_relative(folder));
    } else if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    }
  }
  std::sort(files.begin(), files.end());
  return files;
} catch (const fs::filesystem_error& error) {
  throw FileError(fmt::format("{}: {}",
                              error.path1().empty() ? folder.string() : error.path1().string(),
                              error.code().message()));
}

/// Nothing for a file that is not an image.
std::optional<Image> read_grey(const fs::path& path) {
  return reading(path, [&]() -> std::optional<Image> {
    const MappedFile file(path);
    if (!is_image(file.bytes())) return std::nullopt;
    return to_grey(decode_image(file.bytes()));
  });
}

std::string size_text(ImageShape shape, ElementType type) {
  return fmt::format("{} x {} pixels of {} bits", shape.height, shape.width, 8 * size_of(type));
}

}  // namespace

Data load_image_folder(const fs::path& folder, const Context& context) {
  const std::vector<fs::path> files = list_files(folder);
  const Index total = std::ssize(files);
  const ContextOptions& options = context.options();
  Data data;
  const auto matrix = std::make_shared<Matrix>();

  for (Index first = 0; first < total; first += kFilesPerBatch) {
    const double fraction = static_cast<double>(first) / static_cast<double>(total);
    if (options.progress && !options.progress({"reading", fraction})) throw Cancelled();
    const Index count = std::min(kFilesPerBatch, total - first);
    std::vector<std::optional<Image>> images(count);
    std::vector<std::exception_ptr> failures(count);
#pragma omp parallel for schedule(dynamic) \
    num_threads(options.threads > 0 ? options.threads : omp_get_max_threads())
    for (Index i = 0; i < count; ++i) {
      try {
        images[i] = read_grey(folder / files[first + i]);
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
    for (Index i = 0; i < count; ++i) {
      if (failures[i]) std::rethrow_exception(failures[i]);
      if (!images[i]) continue;
      const Image& image = *images[i];
      if (!data.image) {
        data.image = image.shape;
        *matrix = Matrix(image.pixels.type(), total - first - i, image.shape.size());
      }
      if (image.shape != data.image || image.pixels.type() != matrix->type()) {
        throw FileError(fmt::format("{} has {}, but {} has {}",
                                    (folder / files[first + i]).string(),
                                    size_text(image.shape, image.pixels.type()), data.files[0],
                                    size_text(*data.image, matrix->type())));
      }
      std::memcpy(matrix->mutable_view().row_range(std::ssize(data.files), 1).data,
                  image.pixels.view().data, matrix->cols() * size_of(matrix->type()));
      data.files.push_back(files[first + i].string());
    }
  }
  if (data.files.empty()) {
    throw FileError(
        fmt::format("{}: none of its {} files is a PGM, PPM, PNG, JPEG, GIF or BMP image",
                    folder.string(), total));
  }
  data.passed_over = total - std::ssize(data.files);
  data.view = matrix->view().row_range(0, std::ssize(data.files));
  data.owner = matrix;
  return data;
}

}  // namespace gpupca::io
