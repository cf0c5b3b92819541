// Reads data for a model: its features, in its order.

#include "io/model/conform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "gpupca/io/model_file.hpp"
#include "io/array/stored_array.hpp"
#include "io/base/derived_data.hpp"
#include "io/base/text_file.hpp"
#include "io/image/image.hpp"
#include "io/image/image_folder.hpp"
#include "io/model/pixel_scale.hpp"
#include "io/table/csv_cells.hpp"

namespace gpupca::io {
namespace {

std::string features_text(Index features, const std::optional<ImageShape>& image) {
  if (!image) return fmt::format("{} features", features);
  return fmt::format("{} features ({} x {} pixels{})", features, image->height, image->width,
                     image->channels == 3 ? " in colour" : "");
}

Data with_names_in_order(Data data, const std::vector<std::string>& expected) {
  const std::vector<std::string>& names = data.schema.feature_names;
  if (expected.empty() || names.empty() || names == expected) return data;
  const std::vector<Index> order = positions_of(expected, names);
  if (const auto missing = std::find(order.begin(), order.end(), kAbsent); missing != order.end()) {
    // Without a header, a line of numbers would be a sample.
    std::vector<Remedy> remedies;
    if (data.schema.table && data.schema.samples == Axis::rows && names.size() == expected.size() &&
        kind_of_cell(names.back()) == CellKind::text) {
      remedies.push_back({"take its columns in the order that they have", {{"header", "false"}}});
    }
    throw OptionError(fmt::format("the model takes a column {}, which the input lacks",
                                  excerpt(expected[missing - order.begin()])),
                      remedies);
  }
  data.notes.emplace_back("the columns are put in the model's order");
  return with_features(data, order);
}

/// `name` is the input's, for messages.
Data conforming(Data data, const std::string& name, const Wanted& wanted) {
  data = with_names_in_order(std::move(data), wanted.schema.feature_names);
  const std::optional<ImageShape>& expected = wanted.schema.image;
  const std::optional<ImageShape> found = data.schema.image;
  const bool both = expected && found;
  // An image that lies on its side has the right number of pixels.
  if (data.view.cols != wanted.features ||
      (both && (expected->height != found->height || expected->width != found->width))) {
    std::vector<Remedy> remedies;
    if (both && data.schema.preprocessing && expected->channels == found->channels) {
      remedies.push_back({"bring the images to that size",
                          {{"resize", fmt::format("{}x{}", expected->height, expected->width)}}});
    }
    throw OptionError(
        fmt::format("the model takes {}, but {} has {}", features_text(wanted.features, expected),
                    name, features_text(data.view.cols, found)),
        remedies);
  }
  if (both && expected->order != found->order)
    data = with_features(data, pixel_permutation(*found, expected->order));
  if (expected) data.schema.image = expected;
  data.schema.feature_names = wanted.schema.feature_names;
  return data;
}

Data load_conforming(const std::filesystem::path& path, const Wanted& wanted) {
  return conforming(load_wanted(path, wanted), path.string(), wanted);
}

}  // namespace

Schema detail::with_utf8_names(Schema schema) {
  const std::string all = fmt::format("{}", fmt::join(schema.feature_names, " "));
  if (is_utf8(all)) return schema;
  const std::string encoding = decode_text(all, "", "").encoding;
  for (std::string& name : schema.feature_names) name = to_utf8(name, encoding);
  schema.table = TableFormat{.encoding = encoding, .header = true};
  return schema;
}

Data load_data_for(const SavedModel& saved, const std::filesystem::path& path,
                   const LoadOptions& options, const Context& context) {
  Data data = load_conforming(
      path, {options, context.options(), saved.model.n_features(), with_utf8_names(saved.schema)});
  match_pixel_scale(saved, data);
  return data;
}

Data decode_image_for(const SavedModel& saved, std::string_view file, const LoadOptions& options) {
  if (!is_image(file)) throw FileError("the bytes are not those of an image file");
  const Wanted wanted{options, {}, saved.model.n_features(), saved.schema};
  Data data = conforming(load_image({}, file, wanted), "the image", wanted);
  data.names.clear();
  match_pixel_scale(saved, data);
  return data;
}

Data load_data_like(const Data& other, const std::filesystem::path& path,
                    const LoadOptions& options, const Context& context) {
  Data data = load_conforming(path, {options, context.options(), other.view.cols, other.schema});
  if (data.schema.preprocessing.has_value() != other.schema.preprocessing.has_value() &&
      data.view.type != other.view.type) {
    throw InputError(fmt::format("the pixels of {} are {}, and the others' {}; convert one of them",
                                 path.string(), name_of(data.view.type), name_of(other.view.type)));
  }
  return data;
}

Schema schema_of_scores(const SavedModel& saved) {
  if (saved.model.parts().whiten == Whitening::zca)
    return {.feature_names = with_utf8_names(saved.schema).feature_names};
  Schema schema;
  for (Index i = 1; i <= saved.model.n_components(); ++i)
    schema.feature_names.push_back(fmt::format("PC{}", i));
  return schema;
}

Data load_scores_for(const SavedModel& saved, const std::filesystem::path& path,
                     const LoadOptions& options, const Context& context) {
  Data scores = load_wanted(
      path, {options, context.options(), saved.model.n_outputs(), schema_of_scores(saved)});
  // Other programs name the scores as they please.
  const std::vector<std::string> expected = schema_of_scores(saved).feature_names;
  const std::vector<std::string>& names = scores.schema.feature_names;
  const bool ours = names.size() == expected.size() &&
                    std::ranges::count(positions_of(expected, names), kAbsent) == 0;
  return ours ? with_names_in_order(scores, expected) : scores;
}

}  // namespace gpupca::io
