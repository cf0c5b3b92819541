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
  if (archive.contains("missing"))
    parts.missing = named(kMissingRules, archive.read("missing").bytes.view);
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
  if (parts.missing != Missing::error) entries.add_text("missing", name_of(parts.missing));
  entries.add_text("report", report_json(saved.model));
  add_schema(entries, saved.schema);
  write_npz(path, entries.list());
}

SavedModel load_model(const std::filesystem::path& path, const Context& context) {
  return reading(path, [&] { return read_model(read_file(path).view, context); });
}

}  // namespace gpupca::io
