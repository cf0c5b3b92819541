#include "io/model/schema_json.hpp"

#include <fmt/format.h>

#include "io/base/image_size.hpp"
#include "io/base/names.hpp"
#include "io/base/utf8.hpp"

namespace gpupca::io::detail {

using Json = nlohmann::ordered_json;

namespace {

template <class T>
std::optional<T> optional_at(const Json& json, const char* key) {
  return json.contains(key) ? std::optional(json.at(key).get<T>()) : std::nullopt;
}

template <class Choices>
auto choice_at(const Json& json, const char* key, const Choices& choices) {
  return named(choices, json.at(key).get<std::string>());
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

Preprocessing parse_preprocessing(const Json& json) {
  const auto size = [&](const char* key) { return Size{json.at(key).at(0), json.at(key).at(1)}; };
  Preprocessing steps{.colour = choice_at(json, "colour", kColours), .bits = json.at("bits")};
  if (json.contains("crop")) {
    steps.crop = Crop{size("crop"), optional_at<Index>(json, "crop_top"),
                      optional_at<Index>(json, "crop_left")};
  }
  if (json.contains("resize")) steps.resize = size("resize");
  return steps;
}

Json table_json(const TableFormat& table) {
  Json json = {{"encoding", table.encoding},
               {"delimiter", std::string(1, table.delimiter)},
               {"header", table.header},
               {"n_columns", table.n_columns},
               {"columns", Json::array()}};
  if (table.decimal) json["decimal"] = std::string(1, *table.decimal);
  if (table.above) json["skip_rows"] = {table.above->count, table.above->checksum};
  if (table.below) json["skip_footer"] = {table.below->count, table.below->checksum};
  for (const auto& [index, name, role] : table.columns)
    json["columns"].push_back(
        {{"index", index}, {"name", valid_utf8(name)}, {"role", name_of(role)}});
  return json;
}

TableFormat parse_table(const Json& json) {
  const auto character = [&](const char* key) { return json.at(key).get<std::string>()[0]; };
  const auto lines = [&](const char* key) -> std::optional<TableFormat::Lines> {
    if (!json.contains(key)) return std::nullopt;
    return {{json.at(key).at(0), json.at(key).at(1)}};
  };
  TableFormat table{.encoding = json.at("encoding"),
                    .delimiter = character("delimiter"),
                    .header = json.at("header"),
                    .above = lines("skip_rows"),
                    .below = lines("skip_footer"),
                    .n_columns = json.at("n_columns")};
  if (json.contains("decimal")) table.decimal = character("decimal");
  for (const Json& column : json.at("columns"))
    table.columns.push_back(
        {column.at("index"), column.at("name"), choice_at(column, "role", kRoles)});
  return table;
}

}  // namespace

Json schema_json(const Schema& schema) {
  const auto& image = schema.image;
  Json json = {{"samples", name_of(schema.samples)},
               {"pixel_order", name_of(image ? image->order : schema.usual_pixel_order)}};
  if (image) json["image_shape"] = {image->height, image->width, image->channels};
  if (schema.preprocessing) json["preprocessing"] = preprocessing_json(*schema.preprocessing);
  if (schema.table) json["table"] = table_json(*schema.table);
  if (schema.bands) json["bands"] = name_of(*schema.bands);
  if (!schema.variable.empty()) json["variable"] = valid_utf8(schema.variable);
  if (const auto& values = schema.values)
    json["values"] = {{"type", name_of(values->type)}, {"min", values->min}, {"max", values->max}};
  return json;
}

Schema parse_schema(const Json& json) try {
  Schema schema{.samples = choice_at(json, "samples", kAxes),
                .usual_pixel_order = choice_at(json, "pixel_order", kAxes),
                .variable = json.value("variable", "")};
  if (const auto shape = optional_at<std::array<Index, 3>>(json, "image_shape"))
    schema.image = {(*shape)[0], (*shape)[1], (*shape)[2], schema.usual_pixel_order};
  if (json.contains("preprocessing"))
    schema.preprocessing = parse_preprocessing(json.at("preprocessing"));
  if (json.contains("bands")) schema.bands = choice_at(json, "bands", kBands);
  if (json.contains("table")) schema.table = parse_table(json.at("table"));
  if (const auto values = optional_at<Json>(json, "values"))
    schema.values = {choice_at(*values, "type", kElementTypes), values->at("min"),
                     values->at("max")};
  return schema;
} catch (const Json::exception& error) {
  throw FileError(fmt::format("its record of how its data was read is damaged ({})", error.what()));
}

void require_matching(const Schema& schema, Index features) {
  const auto& image = schema.image;
  if (image) require_within_limit({image->height, image->width});
  if (image && ((image->channels != 1 && image->channels != 3) || image->size() != features))
    throw InputError("the image shape does not match the model's features");
  if (!schema.feature_names.empty() && std::ssize(schema.feature_names) != features)
    throw InputError("the feature names do not match the model's features");
  if (!schema.table) return;
  for (const TableFormat::Column& column : schema.table->columns) {
    if (column.index < 0 || column.index >= schema.table->n_columns)
      throw InputError("the table's format has a column beyond the table's width");
  }
}

}  // namespace gpupca::io::detail
