// The format is described in docs/files.md. A change to it needs a new version, and every earlier
// version must stay readable.

#include "gpupca/io/model_file.hpp"

#include "io/base/files.hpp"
#include "io/base/names.hpp"
#include "io/model/npz_values.hpp"
#include "io/model/report_json.hpp"
#include "io/model/schema_json.hpp"

namespace gpupca::io {

using Json = nlohmann::ordered_json;

namespace {

constexpr Index kFormatVersion = 2;

/// Each key of the schema's JSON is an array: a string as text, and an object as JSON text.
void add_schema(Entries& entries, const Schema& schema) {
  const Json json = schema_json(schema);
  for (const auto& [name, value] : json.items()) {
    if (value.is_array()) {
      entries.add_integers(name, value.get<std::vector<Index>>(), false);
    } else {
      entries.add_text(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  if (!schema.feature_names.empty()) entries.add_texts("feature_names", schema.feature_names);
}

/// Format 1 has no `table`, `variable`, `bands` or `values`, and is otherwise the same.
Schema read_schema(const NpzReader& archive, Index features) {
  Json json = Json::object();
  for (const char* name : {"samples", "pixel_order", "variable", "bands"}) {
    if (archive.contains(name)) json[name] = archive.read(name).bytes.view;
  }
  for (const char* name : {"preprocessing", "table", "values"}) {
    if (archive.contains(name)) json[name] = Json::parse(archive.read(name).bytes.view, {}, false);
  }
  if (archive.contains("image_shape")) {
    for (const double size : read_vector(archive, "image_shape"))
      json["image_shape"].push_back(to_count(size));
  }
  Schema schema = parse_schema(json);
  if (archive.contains("feature_names"))
    schema.feature_names = texts_of(archive.read("feature_names"));
  require_matching(schema, features);
  return schema;
}

void add_gallery(Entries& entries, const Gallery& gallery, const Model& model) {
  if (gallery.model().components().rows() != model.n_components() ||
      bytes_of(gallery.model().components()) != bytes_of(model.components()))
    throw InputError("the gallery is of another model");
  const GalleryParts& parts = gallery.parts();
  entries.add_matrix("gallery_scores", parts.scores, {parts.scores.rows(), parts.scores.cols()});
  entries.add_texts("gallery_labels", parts.labels);
  entries.add_texts("gallery_names", parts.names);
}

std::optional<Gallery> read_gallery(const NpzReader& archive, const Model& model) {
  if (!archive.contains("gallery_scores")) return std::nullopt;
  return Gallery(model,
                 {read_matrix(archive, "gallery_scores"), texts_of(archive.read("gallery_labels")),
                  texts_of(archive.read("gallery_names"))});
}

/// They point into the model.
Entries entries_of(const SavedModel& saved) {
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
  if (parts.missing != Missing::error) entries.add_text("missing", name_of(parts.missing));
  entries.add_text("report", report_json(saved.model));
  add_schema(entries, saved.schema);
  if (!parts.feature_variance.empty())
    entries.add_vector("feature_variance", parts.feature_variance, ElementType::float64);
  if (const auto& spectrum = parts.residual_spectrum)
    entries.add_vector("residual_spectrum", {spectrum->squares, spectrum->cubes},
                       ElementType::float64);
  if (saved.gallery) add_gallery(entries, *saved.gallery, saved.model);
  return entries;
}

}  // namespace

SavedModel model_from_bytes(std::string_view bytes, const Context& context) {
  const NpzReader archive = open_saved(bytes, "model", "components", kFormatVersion);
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
  if (archive.contains("missing"))
    parts.missing = named(kMissingRules, archive.read("missing").bytes.view);
  parts.report = parse_report(archive.read("report").bytes.view);
  if (archive.contains("feature_variance"))
    parts.feature_variance = read_vector(archive, "feature_variance");
  if (archive.contains("residual_spectrum")) {
    const std::vector<double> sums = read_vector(archive, "residual_spectrum");
    if (sums.size() != 2) throw FileError("'residual_spectrum' does not have 2 entries");
    parts.residual_spectrum = {sums[0], sums[1]};
  }
  Schema schema = read_schema(archive, parts.components.cols());
  const Model model(std::move(parts), context);
  return {model, std::move(schema), read_gallery(archive, model)};
}

std::string model_to_bytes(const SavedModel& saved) {
  std::string archive;
  write_npz(entries_of(saved).list(), [&](std::string_view bytes) { archive += bytes; });
  return archive;
}

void save_model(const std::filesystem::path& path, const SavedModel& saved) {
  write_npz(path, entries_of(saved).list());
}

SavedModel load_model(const std::filesystem::path& path, const Context& context) {
  return reading(path, [&] { return model_from_bytes(read_file(path).view, context); });
}

}  // namespace gpupca::io
