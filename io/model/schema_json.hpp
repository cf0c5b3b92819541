#pragma once

#include <nlohmann/json.hpp>

#include "gpupca/io/data.hpp"

namespace gpupca::io::detail {

/// All of a schema but its feature names. The keys are the arrays' names in docs/files.md.
nlohmann::ordered_json schema_json(const Schema& schema);
/// The inverse of schema_json. Throws FileError if the object is not such a schema.
Schema parse_schema(const nlohmann::ordered_json& json);

/// Throws InputError unless the schema describes this many features.
void require_matching(const Schema& schema, Index features);

}  // namespace gpupca::io::detail
