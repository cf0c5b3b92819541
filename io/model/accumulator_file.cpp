// The format is described in docs/files.md. A change to it needs a new version, and every earlier
// version must stay readable.

#include "gpupca/io/model_file.hpp"
#include "io/base/names.hpp"
#include "io/model/npz_values.hpp"

namespace gpupca::io {
namespace {

constexpr Index kAccumulatorVersion = 1;

SavedAccumulator read_accumulator(std::string_view file, const Context& context) {
  const NpzReader archive = open_saved(file, "accumulator", "waiting_rows", kAccumulatorVersion);
  const Data rows = matrix_of(archive.read("waiting_rows"));
  AccumulatorParts parts{named(kPrecisions, archive.read("result_type").bytes.view), {}, rows.view};
  if (const Index summed = read_count(archive, "n_summed"); summed > 0) {
    parts.summary = std::make_shared<const Summary>(Summary{summed, read_vector(archive, "mean"),
                                                            read_vector(archive, "mean_remainder"),
                                                            read_matrix(archive, "triangle")});
  }
  SavedAccumulator saved{Accumulator(parts, context)};
  if (archive.contains("feature_names"))
    saved.feature_names = texts_of(archive.read("feature_names"));
  return saved;
}

}  // namespace

void save_accumulator(const std::filesystem::path& path, const Accumulator& accumulator,
                      const std::vector<std::string>& feature_names) {
  const auto [type, summary, rows] = accumulator.parts();
  if (!feature_names.empty() && std::ssize(feature_names) != rows.cols)
    throw InputError("the feature names do not match the accumulator's features");
  Entries entries;
  entries.add_integers("format_version", {kAccumulatorVersion}, true);
  entries.add_text("result_type", name_of(type));
  entries.add_matrix("waiting_rows", rows, {rows.rows, rows.cols});
  entries.add_integers("n_summed", {summary ? summary->n_samples : 0}, true);
  if (summary) {
    entries.add_vector("mean", summary->mean, ElementType::float64);
    entries.add_vector("mean_remainder", summary->mean_remainder, ElementType::float64);
    entries.add_matrix("triangle", summary->triangle, {rows.cols, rows.cols});
  }
  if (!feature_names.empty()) entries.add_texts("feature_names", feature_names);
  write_npz(path, entries.list());
}

SavedAccumulator load_accumulator(const std::filesystem::path& path, const Context& context) {
  return reading(path, [&] { return read_accumulator(read_file(path).view, context); });
}

}  // namespace gpupca::io
