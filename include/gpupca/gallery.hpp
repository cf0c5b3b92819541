#pragma once

/// Recognition by the nearest neighbor among scores, as in Turk and Pentland's eigenfaces.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpupca/model.hpp"

namespace gpupca {

enum class Metric {
  euclidean,
  cosine,  ///< 1 - the cosine of the angle between two rows of scores, from 0 to 2
};

GPUPCA_API std::string_view name_of(Metric metric);

/// The known samples, which are called entries. Entries with the same label are one person.
struct GalleryParts {
  Matrix scores = {};  ///< entries x k. They are whitened if the model whitens, but never by ZCA.
  std::vector<std::string> labels = {};
  std::vector<std::string> names = {};  ///< such as file names; any of them may be empty
};

struct MatchOptions {
  Metric metric = Metric::euclidean;
  Index people = 1;  ///< how many to list for each probe, if the gallery has that many
  /// A probe whose nearest entry is farther is unknown. Unset: Gallery::default_threshold.
  std::optional<double> threshold = {};
};

/// For each probe, its `count` nearest people, nearest first. Each is given by their nearest entry.
struct Matches {
  Index count = 0;
  std::vector<Index> entries;  ///< one probe after another
  std::vector<double> distances;
  double threshold = 0;

  [[nodiscard]] Index n_probes() const { return count > 0 ? std::ssize(entries) / count : 0; }
  [[nodiscard]] bool is_known(Index probe) const { return distances[probe * count] <= threshold; }
};

/// How matches agree with the probes' true labels.
struct MatchCounts {
  Index enrolled = 0;            ///< probes of people who are in the gallery
  Index nearest_is_right = 0;    ///< of those, whatever the threshold
  Index accepted_rightly = 0;    ///< of those, the ones that are also within the threshold
  Index strangers = 0;           ///< probes of other people
  Index strangers_rejected = 0;  ///< of those, the ones that are unknown
};

/// A model, and the scores of known people. It never changes, copies are cheap, and many threads
/// may use it at once. It runs in its model's context.
class GPUPCA_API Gallery {
 public:
  /// Throws InputError if the model has no component, or the parts do not agree with it.
  explicit Gallery(const Model& model, GalleryParts parts = {});

  [[nodiscard]] Gallery on(Context context) const;
  /// This gallery and more samples, each with a label. `names` may be empty.
  [[nodiscard]] Gallery with(MatrixView data, std::span<const std::string> labels,
                             std::span<const std::string> names = {}) const;
  [[nodiscard]] Gallery with(const RowSource& data, std::span<const std::string> labels,
                             std::span<const std::string> names = {}) const;
  /// This gallery without these people. Throws InputError for a label that it lacks.
  [[nodiscard]] Gallery without(std::span<const std::string> labels) const;

  /// The search is exact. Throws InputError if the gallery is empty.
  [[nodiscard]] Matches identify(MatrixView probes, const MatchOptions& options = {}) const;
  [[nodiscard]] Matches identify(const RowSource& probes, const MatchOptions& options = {}) const;
  /// `labels` are the probes' true ones. Probes with an empty label are not counted.
  [[nodiscard]] MatchCounts count_right(const Matches& matches,
                                        std::span<const std::string> labels) const;

  /// The distance within which 95% of the entries have another of the same person. If no person has
  /// two different entries, the median distance to the nearest other person; infinite without one.
  [[nodiscard]] double default_threshold(Metric metric) const;

  [[nodiscard]] Index size() const { return std::ssize(parts_->labels); }
  /// The model that gives the scores.
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const GalleryParts& parts() const { return *parts_; }

 private:
  [[nodiscard]] Gallery with_scores(const Matrix& scores, std::span<const std::string> labels,
                                    std::span<const std::string> names) const;
  [[nodiscard]] Matches match(const Matrix& scores, const MatchOptions& options) const;

  Model model_;
  std::shared_ptr<const GalleryParts> parts_;
};

}  // namespace gpupca
