#include "io/image/image_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "io/base/files.hpp"
#include "io/base/parallel.hpp"
#include "io/image/folder_listing.hpp"
#include "io/image/image.hpp"

namespace gpupca::io::detail {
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

std::vector<Entry> entries_of(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const auto& [name, regular] : list_files(folder)) {
    const std::size_t label_size = std::max<std::size_t>(name.rfind('/') + 1, 1) - 1;
    entries.push_back({name, name.substr(0, label_size), regular});
  }
  return entries;
}

Preprocessing steps_for(const Wanted& wanted) {
  Preprocessing steps = wanted.schema.preprocessing.value_or(Preprocessing{});
  const LoadOptions& options = wanted.options;
  if (wanted.schema.image && wanted.schema.image->channels == 3)
    steps.colour = Preprocessing::Colour::rgb;
  if (wanted.schema.values && wanted.schema.values->type == ElementType::uint8) steps.bits = 8;
  if (options.crop) steps.crop = options.crop;
  if (options.resize) steps.resize = options.resize;
  steps.colour = options.colour.value_or(steps.colour);
  if (steps.crop) require_within_limit(steps.crop->size);
  if (steps.resize) require_within_limit(*steps.resize);
  return steps;
}

Schema schema_of_images(ElementType type, ImageShape shape, Preprocessing steps) {
  steps.bits = static_cast<int>(8 * size_of(type));
  return {shape, steps};
}

OptionError bad_image(const fs::path& path, const FileError& cause) {
  return {fmt::format("{}: {}", path.string(), cause.what()),
          {{"leave such files out", {{"skip_bad", "true"}}}}};
}

OptionError odd_size(const fs::path& path, ImageShape shape, const Entry& example) {
  const ImageShape usual = example.shape;
  return {fmt::format("{} has {} x {} pixels, but {} has {} x {}", path.string(), shape.height,
                      shape.width, example.name, usual.height, usual.width),
          {{"bring all images to one size",
            {{"resize", fmt::format("{}x{}", usual.height, usual.width)}}},
           {"keep only those of the commonest size", {{"skip_bad", "true"}}}}};
}

void store(const Picture& picture, MutableView row) {
  const std::string_view pixels = bytes_of(picture.pixels);
  std::memcpy(row.data, pixels.data(), pixels.size());
}

/// Decodes the files again in every pass.
RowSource stream_of_images(const fs::path& folder, const Data& listed, const Entry& example,
                           int threads) {
  constexpr double kPixelsPerSecond = 1e8;
  RowSource source{
      listed.view.type, listed.view.rows, listed.view.cols, {}, kPixelsPerSecond, true};
  source.read = [folder, example, threads, steps = *listed.schema.preprocessing,
                 names = std::make_shared<const std::vector<std::string>>(listed.names)](
                    Index first, MutableView buffer) {
    for_each_index({.threads = threads}, "", buffer.rows, buffer.rows, [&](Index i) {
      const fs::path path = folder / (*names)[first + i];
      Picture picture;
      try {
        picture = preprocess(decode_image(read_file(path).view, steps.crop), steps);
      } catch (const FileError& error) {
        throw bad_image(path, error);
      }
      if (picture.shape != example.shape) throw odd_size(path, picture.shape, example);
      store(picture, buffer.row_range(i, 1));
    });
    return MatrixView(buffer);
  };
  return source;
}

/// Decodes each file straight into its row, taking the first image's size and depth for all. Should
/// most have another size, or any more bits, it starts again with those. For a stream it only
/// finds out which files are kept.
class FolderReader {
 public:
  FolderReader(const fs::path& folder, const Wanted& wanted)
      : folder_(folder), wanted_(wanted), steps_(steps_for(wanted)), entries_(entries_of(folder)) {}

  Data read() {
    const Index files = std::ssize(entries_);
    // A label with too few files has too few images, and need not be decoded.
    rare_files_ =
        static_cast<Index>(std::erase_if(entries_, rarity([](const Entry&) { return true; })));
    const auto first = std::find_if(entries_.begin(), entries_.end(),
                                    [&](Entry& entry) { return read_entry(entry).has_value(); });
    if (first == entries_.end()) throw nothing_found(files);
    example_ = *first;
    const Index bytes = std::ssize(entries_) * example_.shape.size() * size_of(type());
    streams_ = bytes > wanted_.options.stream_above.value_or(bytes);
    read_all();
    if (settle_example() && !streams_) read_all();
    return collect(files);
  }

 private:
  using Test = std::function<bool(const Entry&)>;

  [[nodiscard]] ElementType type() const {
    return example_.deep ? ElementType::uint16 : ElementType::uint8;
  }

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
      // Without --skip-bad, a stream's bad file can as well stop the pass that meets it.
      if (const std::optional<bool> deep = has_16_bits(file.view);
          deep && streams_ && !wanted_.options.skip_bad) {
        entry.state = Entry::State::image;
        entry.shape = example_.shape;
        entry.deep = steps_.bits == 0 ? *deep : example_.deep;
        return std::nullopt;
      }
      Picture picture = preprocess(decode_image(file.view, steps_.crop), steps_);
      entry.state = Entry::State::image;
      entry.shape = picture.shape;
      entry.deep = picture.pixels.type() == ElementType::uint16;
      return picture;
    } catch (const FileError& error) {
      if (!wanted_.options.skip_bad) throw bad_image(path, error);
      entry.state = Entry::State::bad;
      entry.problem = error.what();
      return std::nullopt;
    }
  }

  void read_all() {
    rows_ = {};
    rows_ = new_matrix(type(), streams_ ? 0 : std::ssize(entries_), example_.shape.size());
    for_each_index(wanted_.context, "reading", std::ssize(entries_), kFilesPerBatch, [&](Index i) {
      Entry& entry = entries_[i];
      const std::optional<Picture> picture = read_entry(entry);
      if (!picture) return;
      if (entry.shape != example_.shape && !wanted_.options.skip_bad)
        throw odd_size(folder_ / entry.name, entry.shape, example_);
      if (!streams_ && entry.shape == example_.shape && entry.deep == example_.deep)
        store(*picture, rows_.mutable_view().row_range(i, 1));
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
    Data data = data_of(std::move(rows_));
    data.view.rows = 0;
    data.schema = schema_of_images(type(), example_.shape, steps_);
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
        if (!streams_) {
          std::memmove(rows.row_range(data.view.rows, 1).data, rows.row_range(i, 1).data,
                       rows.cols * size_of(rows.type));
        }
        ++data.view.rows;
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
    if (streams_) {
      data.view = {nullptr, type(), data.view.rows, example_.shape.size(), example_.shape.size(),
                   1};
      data.stream = stream_of_images(folder_, data, example_, wanted_.context.threads);
    }
    return data;
  }

  const fs::path& folder_;
  const Wanted& wanted_;
  Preprocessing steps_;
  std::vector<Entry> entries_;
  Entry example_;  // has the size and depth of the rows
  Matrix rows_;    // one for each entry
  bool streams_ = false;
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
  Data data = data_of(Matrix(row, row.type));
  data.schema = schema_of_images(row.type, picture.shape, steps);
  data.names = {path.filename().string()};
  return data;
}

}  // namespace gpupca::io::detail
