// The format is described in docs/files.md. A change to it needs a new version, and every earlier
// version must stay readable.

#include "gpupca/io/model_file.hpp"

#include <fmt/format.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/image_size.hpp"
#include "io/names.hpp"
#include "io/npz.hpp"
#include "io/report_json.hpp"

namespace gpupca::io {

using Json = nlohmann::ordered_json;

namespace {

constexpr Index kFormatVersion = 1;

/// Collects entries, and keeps the memory that they point into.
class Entries {
 public:
  void add_matrix(const std::string& name, MatrixView packed, const std::vector<Index>& shape) {
    list_.push_back({name, npy_header(descr_of(packed.type), shape), bytes_of(packed)});
  }

  void add_vector(const std::string& name, const std::vector<double>& values, ElementType type) {
    const Index size = std::ssize(values);
    add_matrix(name, matrices_.emplace_back(row_major(values.data(), 1, size), type), {size});
  }

  void add_integers(const std::string& name, const std::vector<Index>& values, bool scalar) {
    add_bytes(name, "<i8", scalar ? std::vector<Index>{} : std::vector<Index>{std::ssize(values)},
              {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Index)});
  }

  void add_text(const std::string& name, std::string_view text) {
    add_bytes(name, fmt::format("|S{}", text.size()), {}, text);
  }

  void add_texts(const std::string& name, const std::vector<std::string>& texts) {
    std::size_t width = 1;
    for (const std::string& text : texts) width = std::max(width, text.size());
    std::string padded;
    for (const std::string& text : texts) padded.append(text).append(width - text.size(), '\0');
    add_bytes(name, fmt::format("|S{}", width), {std::ssize(texts)}, padded);
  }

  [[nodiscard]] const std::vector<NpzEntry>& list() const { return list_; }

 private:
  void add_bytes(const std::string& name, std::string_view descr, const std::vector<Index>& shape,
                 std::string_view bytes) {
    list_.push_back({name, npy_header(descr, shape), strings_.emplace_back(bytes)});
  }

  std::vector<NpzEntry> list_;
  std::deque<Matrix> matrices_;
  std::deque<std::string> strings_;
};

std::vector<double> read_vector(const NpzReader& archive, const std::string& name,
                                std::size_t dimensions = 1) {
  StoredArray array = archive.read(name);
  if (array.shape.size() != dimensions) {
    throw FileError(
        fmt::format("'{}' has {} dimensions, not {}", name, array.shape.size(), dimensions));
  }
  array.shape.insert(array.shape.begin(), 2 - dimensions, 1);
  const Matrix row(matrix_of(array).view, ElementType::float64);
  return {row.values<double>().begin(), row.values<double>().end()};
}

Index whole(double value) {
  if (!(value >= 0 && value < 0x1p53) || value != std::floor(value)) {
    throw FileError(fmt::format("{} is not a count", value));
  }
  return static_cast<Index>(value);
}

Json preprocessing_json(const Preprocessing& steps) {
  Json json = {{"colour", name_of(steps.colour)}, {"bits", steps.bits}};
  if (const auto& crop = steps.crop) {
    json["crop"] = {crop->size.height, crop->size.width};
    if (crop->top) json["crop_top"] = *crop->top;
    if (crop->left) json["crop_left"] = *crop->left;
  }
  if (steps.resize) json["resize"] = {steps.resize->height, steps.resize->width};
  return json;
}

Preprocessing parse_preprocessing(std::string_view text) try {
  const Json json = Json::parse(text);
  const auto size = [&](const char* name) {
    return Size{json.at(name).at(0), json.at(name).at(1)};
  };
  Preprocessing steps{.colour = named(kColours, json.at("colour").get<std::string>()),
                      .bits = json.at("bits")};
  if (json.contains("crop")) {
    const auto corner = [&](const char* name) {
      return json.contains(name) ? std::optional(json.at(name).get<Index>()) : std::nullopt;
    };
    steps.crop = Crop{size("crop"), corner("crop_top"), corner("crop_left")};
  }
  if (json.contains("resize")) steps.resize = size("resize");
  return steps;
} catch (const Json::exception& error) {
  throw FileError(fmt::format("its preprocessing is damaged ({})", error.what()));
}

void require_matching(const Schema& schema, Index features) {
  const auto& image = schema.image;
  if (image) require_within_limit({image->height, image->width});
  if (image && ((image->channels != 1 && image->channels != 3) || image->size() != features)) {
    throw InputError("the image shape does not match the model's features");
  }
  if (!schema.feature_names.empty() && std::ssize(schema.feature_names) != features) {
    throw InputError("the feature names do not match the model's features");
  }
}

void add_schema(Entries& entries, const Schema& schema) {
  entries.add_text("samples", name_of(schema.samples));
  if (const auto& image = schema.image) {
    entries.add_integers("image_shape", {image->height, image->width, image->channels}, false);
  }
  entries.add_text("pixel_order",
                   name_of(schema.image ? schema.image->order : schema.usual_pixel_order));
  if (schema.preprocessing)
    entries.add_text("preprocessing", preprocessing_json(*schema.preprocessing).dump());
  if (!schema.feature_names.empty()) entries.add_texts("feature_names", schema.feature_names);
}

Schema read_schema(const NpzReader& archive, Index features) {
  const auto axis = [&](const char* name) { return named(kAxes, archive.read(name).bytes.view); };
  Schema schema{.samples = axis("samples"), .usual_pixel_order = axis("pixel_order")};
  if (archive.contains("image_shape")) {
    std::vector<double> sizes = read_vector(archive, "image_shape");
    sizes.resize(3);
    schema.image = {whole(sizes[0]), whole(sizes[1]), whole(sizes[2]), schema.usual_pixel_order};
  }
  if (archive.contains("preprocessing"))
    schema.preprocessing = parse_preprocessing(archive.read("preprocessing").bytes.view);
  if (archive.contains("feature_names"))
    schema.feature_names = texts_of(archive.read("feature_names"));
  require_matching(schema, features);
  return schema;
}

SavedModel read_model(std::string_view file, const Context& context) {
  if (!is_zip(file)) throw FileError("it is not a gpupca model, which is a .npz archive");
  const NpzReader archive(file);
  if (!archive.contains("format_version") || !archive.contains("components")) {
    throw FileError("it is not a gpupca model: it lacks format_version or components");
  }
  const double version = read_vector(archive, "format_version", 0)[0];
  if (version != kFormatVersion) {
    throw FileError(fmt::format("it has format version {}, and this gpupca reads version {}",
                                version, kFormatVersion));
  }
  ModelParts parts;
  const Data components = matrix_of(archive.read("components"));
  parts.components = Matrix(components.view, components.view.type);
  parts.mean = read_vector(archive, "mean");
  parts.mean_remainder = read_vector(archive, "mean_remainder");
  if (archive.contains("scale")) parts.scale = read_vector(archive, "scale");
  parts.singular_values = read_vector(archive, "singular_values");
  parts.explained_variance = read_vector(archive, "explained_variance");
  parts.explained_variance_ratio = read_vector(archive, "explained_variance_ratio");
  parts.noise_variance = read_vector(archive, "noise_variance", 0)[0];
  parts.n_samples = whole(read_vector(archive, "n_samples", 0)[0]);
  parts.whiten = named(kWhitenings, archive.read("whiten").bytes.view);
  parts.report = parse_report(archive.read("report").bytes.view);
  Schema schema = read_schema(archive, parts.components.cols());
  return {Model(std::move(parts), context), std::move(schema)};
}

}  // namespace

void save_model(const std::filesystem::path& path, const SavedModel& saved) {
  const ModelParts& parts = saved.model.parts();
  const Matrix& components = parts.components;
  require_matching(saved.schema, components.cols());
  Entries entries;
  entries.add_integers("format_version", {kFormatVersion}, true);
  entries.add_matrix("components", components, {components.rows(), components.cols()});
  entries.add_vector("mean", parts.mean, components.type());
  entries.add_vector("mean_remainder", parts.mean_remainder, ElementType::float64);
  if (!parts.scale.empty()) entries.add_vector("scale", parts.scale, ElementType::float64);
  entries.add_vector("singular_values", parts.singular_values, components.type());
  entries.add_vector("explained_variance", parts.explained_variance, components.type());
  entries.add_vector("explained_variance_ratio", parts.explained_variance_ratio, components.type());
  entries.add_matrix("noise_variance", row_major(&parts.noise_variance, 1, 1), {});
  entries.add_integers("n_samples", {parts.n_samples}, true);
  entries.add_text("whiten", name_of(parts.whiten));
  entries.add_text("report", report_json(saved.model));
  add_schema(entries, saved.schema);
  write_npz(path, entries.list());
}

SavedModel load_model(const std::filesystem::path& path, const Context& context) {
  return reading(path, [&] { return read_model(read_file(path).view, context); });
}

}  // namespace gpupca::io
