// The format is described in docs/files.md. A change to it needs a new version, and every earlier
// version must stay readable.

#include "gpupca/io/model_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/image_size.hpp"
#include "io/names.hpp"
#include "io/npz_values.hpp"
#include "io/report_json.hpp"

namespace gpupca::io {

using Json = nlohmann::ordered_json;

namespace {

constexpr Index kFormatVersion = 1;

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
  const NpzReader archive = open_saved(file, "model", "components", kFormatVersion);
  ModelParts parts;
  parts.components = read_matrix(archive, "components");
  parts.mean = read_vector(archive, "mean");
  parts.mean_remainder = read_vector(archive, "mean_remainder");
  if (archive.contains("scale")) parts.scale = read_vector(archive, "scale");
  parts.singular_values = read_vector(archive, "singular_values");
  parts.explained_variance = read_vector(archive, "explained_variance");
  parts.explained_variance_ratio = read_vector(archive, "explained_variance_ratio");
  parts.noise_variance = read_vector(archive, "noise_variance", 0)[0];
  parts.n_samples = read_count(archive, "n_samples");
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
