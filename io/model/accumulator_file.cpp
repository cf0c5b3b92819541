// The format is described in docs/files.md. A change to it needs a new version, and every earlier
// version must stay readable.

#include "gpupca/io/model_file.hpp"
#include "io/base/names.hpp"
#include "io/model/npz_values.hpp"

namespace gpupca::io {
namespace {

constexpr Index kAccumulatorVersion = 2;  // which adds weights; without them, version 1 is written

std::optional<WeightSums> read_weight_sums(const NpzReader& archive, Index summed) {
  if (read_count(archive, "format_version") < 2) return std::nullopt;
  const std::vector<double> sums = read_vector(archive, "weight_sums");
  if (sums.size() != 3) throw FileError("its weight_sums are not three numbers");
  return WeightSums{summed, sums[0], sums[1], sums[2] != 0};
}

SavedAccumulator read_accumulator(std::string_view file, const Context& context) {
  const NpzReader archive = open_saved(file, "accumulator", "waiting_rows", kAccumulatorVersion);
  const Data rows = matrix_of(archive.read("waiting_rows"));
  AccumulatorParts parts{named(kPrecisions, archive.read("result_type").bytes.view), {}, rows.view};
  if (const Index summed = read_count(archive, "n_summed"); summed > 0) {
    parts.summary = std::make_shared<const Summary>(
        Summary{summed, read_vector(archive, "mean"), read_vector(archive, "mean_remainder"),
                read_matrix(archive, "triangle"), read_weight_sums(archive, summed)});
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
  const std::optional<WeightSums> weights = summary ? summary->weights : std::nullopt;
  entries.add_integers("format_version", {weights ? kAccumulatorVersion : 1}, true);
  if (weights)
    entries.add_vector("weight_sums",
                       {weights->total, weights->spread, weights->are_integers ? 1.0 : 0},
                       ElementType::float64);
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
