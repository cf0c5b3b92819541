#include "io/image_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "io/files.hpp"
#include "io/image.hpp"
#include "io/parallel.hpp"

namespace gpupca::io {
namespace {

namespace fs = std::filesystem;

constexpr Index kFilesPerBatch = 256;  // between two reports of progress
constexpr Index kMostNamedSkips = 5;

struct Entry {
  enum class State { other_file, bad, image };

  std::string name;  ///< relative to the folder
  std::string label;
  bool regular = true;
  State state = State::other_file;
  ImageShape shape = {};
  bool deep = false;
  std::string problem = {};
};

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

/// Sorted by path. Hidden folders hold thumbnails and checkpoints, and are left out.
std::vector<Entry> list_files(const fs::path& folder) try {
  std::vector<Entry> entries;
  const std::size_t prefix = (folder / "").native().size();
  for (fs::recursive_directory_iterator
           found(folder, fs::directory_options::follow_directory_symlink),
       end;
       found != end; ++found) {
    if (!found->is_directory()) {
      const std::string name = found->path().native().substr(prefix);
      entries.push_back({name, name.substr(0, std::max<std::size_t>(name.rfind('/') + 1, 1) - 1),
                         found->is_regular_file()});
    } else if (is_hidden(found->path())) {
      found.disable_recursion_pending();
    }
  }
  // Folder by folder, as if the separator were the first of all characters.
  const auto before = [](unsigned char a, unsigned char b) {
    return (a == '/' ? 0 : a) < (b == '/' ? 0 : b);
  };
  std::sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
    return std::lexicographical_compare(a.name.begin(), a.name.end(), b.name.begin(), b.name.end(),
                                        before);
  });
  return entries;
} catch (const fs::filesystem_error& error) {
  throw FileError(fmt::format("{}: {}",
                              error.path1().empty() ? folder.string() : error.path1().string(),
                              error.code().message()));
}

/// A file with such a name and other contents is a damaged image, such as a failed download.
bool is_named_as_image(const fs::path& path) {
  constexpr std::array kExtensions = {".bmp", ".gif", ".jpeg", ".jpg",
                                      ".pbm", ".pgm", ".png",  ".ppm"};
  return !is_hidden(path) &&
         std::count(kExtensions.begin(), kExtensions.end(), extension_of(path)) > 0;
}

Preprocessing steps_for(const Wanted& wanted) {
  Preprocessing steps = wanted.schema.preprocessing.value_or(Preprocessing{});
  const LoadOptions& options = wanted.options;
  if (wanted.schema.image && wanted.schema.image->channels == 3)
    steps.colour = Preprocessing::Colour::rgb;
  if (options.crop) steps.crop = options.crop;
  if (options.resize) steps.resize = options.resize;
  steps.colour = options.colour.value_or(steps.colour);
  if (steps.crop) require_within_limit(steps.crop->size);
  if (steps.resize) require_within_limit(*steps.resize);
  return steps;
}

Data data_of_images(Matrix rows, Index count, ImageShape shape, Preprocessing steps) {
  steps.bits = static_cast<int>(8 * size_of(rows.type()));
  Data data = data_of(std::move(rows));
  data.view.rows = count;
  data.schema.image = shape;
  data.schema.preprocessing = steps;
  return data;
}

/// Decodes each file straight into its row, taking the first image's size and depth for all. Should
/// most have another size, or any more bits, it starts again with those.
class FolderReader {
 public:
  FolderReader(const fs::path& folder, const Wanted& wanted)
      : folder_(folder), wanted_(wanted), steps_(steps_for(wanted)), entries_(list_files(folder)) {}

  Data read() {
    const Index files = std::ssize(entries_);
    // A label with too few files has too few images, and need not be decoded.
    rare_files_ =
        static_cast<Index>(std::erase_if(entries_, rarity([](const Entry&) { return true; })));
    const auto first = std::find_if(entries_.begin(), entries_.end(),
                                    [&](Entry& entry) { return read_entry(entry).has_value(); });
    if (first == entries_.end()) throw nothing_found(files);
    example_ = *first;
    read_all();
    if (settle_example()) read_all();
    return collect(files);
  }

 private:
  using Test = std::function<bool(const Entry&)>;

  /// Tells whether too few of the entries that `counts` have an entry's label.
  [[nodiscard]] Test rarity(const Test& counts) const {
    std::map<std::string, Index> sizes;
    for (const Entry& entry : entries_) sizes[entry.label] += counts(entry) ? 1 : 0;
    return [sizes, least = wanted_.options.min_per_label](const Entry& entry) {
      return sizes.at(entry.label) < least;
    };
  }

  [[nodiscard]] FileError nothing_found(Index files) const {
    if (rare_files_ > 0) {
      return FileError(fmt::format("{}: no label has {} images", folder_.string(),
                                   wanted_.options.min_per_label));
    }
    return FileError(
        fmt::format("{}: none of its {} files is a readable PGM, PPM, PNG, JPEG, GIF or BMP image",
                    folder_.string(), files));
  }

  /// Sets the entry's state, and gives its picture if it has one.
  std::optional<Picture> read_entry(Entry& entry) const {
    const fs::path path = folder_ / entry.name;
    try {
      if (!entry.regular && !is_named_as_image(path)) return std::nullopt;
      const Bytes file = read_file(path);
      if (!is_image(file.view) && !is_named_as_image(path)) return std::nullopt;
      Picture picture = preprocess(decode_image(file.view, steps_.crop), steps_);
      entry.state = Entry::State::image;
      entry.shape = picture.shape;
      entry.deep = picture.pixels.type() == ElementType::uint16;
      return picture;
    } catch (const FileError& error) {
      if (!wanted_.options.skip_bad) {
        throw FileError(
            fmt::format("{}: {}; --skip-bad leaves such files out", path.string(), error.what()));
      }
      entry.state = Entry::State::bad;
      entry.problem = error.what();
      return std::nullopt;
    }
  }

  void read_all() {
    rows_ = {};
    rows_ = new_matrix(example_.deep ? ElementType::uint16 : ElementType::uint8,
                       std::ssize(entries_), example_.shape.size());
    for_each_index(wanted_.context, "reading", std::ssize(entries_), kFilesPerBatch, [&](Index i) {
      Entry& entry = entries_[i];
      const std::optional<Picture> picture = read_entry(entry);
      if (!picture) return;
      if (entry.shape != example_.shape && !wanted_.options.skip_bad) {
        throw FileError(fmt::format(
            "{} has {} x {} pixels, but {} has {} x {}; --resize HxW brings all to one size, and "
            "--skip-bad keeps those of the commonest",
            (folder_ / entry.name).string(), entry.shape.height, entry.shape.width, example_.name,
            example_.shape.height, example_.shape.width));
      }
      if (entry.shape != example_.shape || entry.deep != example_.deep) return;
      const std::string_view pixels = bytes_of(picture->pixels);
      std::memcpy(rows_.mutable_view().row_range(i, 1).data, pixels.data(), pixels.size());
    });
  }

  /// Returns whether the rows must be read again.
  bool settle_example() {
    std::map<std::pair<Index, Index>, Index> counts;
    const auto count_of = [&](const Entry& entry) -> Index& {
      return counts[{entry.shape.height, entry.shape.width}];
    };
    const ImageShape before = example_.shape;
    for (const Entry& entry : entries_)
      count_of(entry) += entry.state == Entry::State::image ? 1 : 0;
    for (const Entry& entry : entries_) {
      if (count_of(entry) > count_of(example_)) example_ = entry;
    }
    const bool mixed = std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return is_kept(entry) && entry.deep != example_.deep;
    });
    if (mixed) {
      example_.deep = true;
      steps_.bits = 16;
      notes_.emplace_back("some images have 16 bits, so those of 8 are scaled up to that");
    }
    return mixed || example_.shape != before;
  }

  [[nodiscard]] bool is_kept(const Entry& entry) const {
    return entry.state == Entry::State::image && entry.shape == example_.shape;
  }

  Data collect(Index files) {
    const auto is_rare = rarity([&](const Entry& entry) { return is_kept(entry); });
    const MutableView rows = rows_.mutable_view();
    Data data = data_of_images(std::move(rows_), 0, example_.shape, steps_);
    for (Index i = 0; i < std::ssize(entries_); ++i) {
      Entry& entry = entries_[i];
      if (entry.state == Entry::State::other_file) {
        ++data.passed_over;
      } else if (!is_kept(entry)) {
        if (entry.problem.empty())
          entry.problem =
              fmt::format("it has {} x {} pixels", entry.shape.height, entry.shape.width);
        if (++data.skipped <= kMostNamedSkips)
          notes_.push_back(fmt::format("skipped {}: {}", entry.name, entry.problem));
      } else if (is_rare(entry)) {
        ++rare_files_;
      } else {
        std::memmove(rows.row_range(data.view.rows++, 1).data, rows.row_range(i, 1).data,
                     rows.cols * size_of(rows.type));
        data.names.push_back(std::move(entry.name));
        data.labels.push_back(std::move(entry.label));
      }
    }
    if (data.names.empty()) throw nothing_found(files);
    if (std::count(data.labels.begin(), data.labels.end(), "") == data.view.rows)
      data.labels.clear();
    if (data.skipped > 0)
      notes_.push_back(fmt::format("skipped {} bad image(s) in all", data.skipped));
    if (data.passed_over > 0)
      notes_.push_back(fmt::format("passed over {} file(s) that are not images", data.passed_over));
    if (rare_files_ > 0) {
      notes_.push_back(fmt::format("left out {} file(s) of labels with fewer than {} images",
                                   rare_files_, wanted_.options.min_per_label));
    }
    data.notes = std::move(notes_);
    return data;
  }

  const fs::path& folder_;
  const Wanted& wanted_;
  Preprocessing steps_;
  std::vector<Entry> entries_;
  Entry example_;  // has the size and depth of the rows
  Matrix rows_;    // one for each entry
  Index rare_files_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace

Data load_image_folder(const fs::path& folder, const Wanted& wanted) {
  return FolderReader(folder, wanted).read();
}

Data load_image(const fs::path& path, std::string_view file, const Wanted& wanted) {
  const Preprocessing steps = steps_for(wanted);
  const Picture picture = preprocess(decode_image(file, steps.crop), steps);
  const Index size = picture.shape.size();
  const MatrixView row{picture.pixels.view().data, picture.pixels.type(), 1, size, size, 1};
  Data data = data_of_images(Matrix(row, row.type), 1, picture.shape, steps);
  data.names = {path.filename().string()};
  return data;
}

}  // namespace gpupca::io
