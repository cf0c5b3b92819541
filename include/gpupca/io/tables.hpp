#pragma once

/// Results as tables with the names of their samples and features.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "gpupca/io/model_file.hpp"
#include "gpupca/loadings.hpp"
#include "gpupca/outliers.hpp"

namespace gpupca::io {

/// A column holds either numbers or texts.
struct ResultColumn {
  /// How people are shown the cells; a file gets them whole. Long texts are abridged, but a
  /// sentence much less.
  enum class Style { significant, four_places, percent, integer, sentence };

  std::string name;
  std::vector<double> numbers = {};
  std::vector<std::string> texts = {};
  Style style = Style::significant;

  [[nodiscard]] Index size() const { return std::ssize(numbers) + std::ssize(texts); }
  [[nodiscard]] GPUPCA_API std::string shown(Index row) const;
};

/// Its columns have one size.
using ResultTable = std::vector<ResultColumn>;

/// As CSV, with text kept as text in the way of save_data.
GPUPCA_API void save_table(const std::filesystem::path& path, const ResultTable& table);
/// Only these rows, in this order.
GPUPCA_API ResultTable table_rows(const ResultTable& table, std::span<const Index> rows);

/// The features' own names, or else "x1" and so on, or "pixel Y,X" in images.
GPUPCA_API std::vector<std::string> feature_names_of(const SavedModel& saved);
/// A sample's own name, or else "row N", counting from 0.
GPUPCA_API std::string sample_name(const Data& data, Index row);
/// The rows by their names, with numbers by their value: s2 comes before s10.
GPUPCA_API std::vector<Index> in_natural_order(const Data& data, std::vector<Index> rows);

/// For each component: its deviation, variance, fraction of the variance, and cumulative fraction.
GPUPCA_API ResultTable importance_table(const Model& model);
/// For table_rows: all of a few components, or else the first ten and the last.
GPUPCA_API std::vector<Index> components_to_show(const Model& model);
/// A row for each feature, and a column for each component.
GPUPCA_API ResultTable loadings_table(const SavedModel& saved,
                                      Loading kind = Loading::coefficients);
/// For table_rows: `count` features or all, taking turns among each component's leading ones.
GPUPCA_API std::vector<Index> features_to_show(const Model& model, Index count);

/// T2 and Q of the data's `rows`, and the features that drive each.
GPUPCA_API ResultTable outlier_table(const SavedModel& saved, const Data& data,
                                     const Outliers& outliers, std::span<const Index> rows);
/// The same for all rows, with the limits and whether each row is beyond one.
GPUPCA_API ResultTable outlier_table(const SavedModel& saved, const Data& data,
                                     const Outliers& outliers);
/// Each probe's person or "unknown", and its nearest people with their distances and entries.
GPUPCA_API ResultTable match_table(const Gallery& gallery, const Data& probes,
                                   const Matches& matches);
/// The people in natural order, and the number of entries of each.
GPUPCA_API ResultTable people_table(const Gallery& gallery);

/// A sentence if far more samples exceed a limit than would by chance.
GPUPCA_API std::vector<std::string> outlier_notes(const Outliers& outliers, double alpha);
/// A sentence for a feature, and for a sample, that holds nearly all the variance. `data` and
/// `weights` are those of the fit; without any row, only the features are checked.
GPUPCA_API std::vector<std::string> dominance_notes(const SavedModel& saved, const Data& data,
                                                    std::span<const double> weights = {});

}  // namespace gpupca::io
