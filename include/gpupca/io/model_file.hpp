#pragma once

/// These are in libgpupca_io. Those that save and load models and accumulators, but not as
/// MAT-files, are also in libgpupca_model, which needs no codec.

#include <filesystem>
#include <string>

#include "gpupca/accumulator.hpp"
#include "gpupca/gallery.hpp"
#include "gpupca/io/data.hpp"
#include "gpupca/model.hpp"

namespace gpupca::io {

/// A model, with what it takes to draw it and to read new data for it.
struct SavedModel {
  Model model;
  Schema schema = {};
  std::optional<Gallery> gallery = {};  ///< of this model
};

GPUPCA_API void save_model(const std::filesystem::path& path, const SavedModel& saved);
GPUPCA_API SavedModel load_model(const std::filesystem::path& path, const Context& context = {});

/// The same in memory: the bytes are those of the file.
GPUPCA_API std::string model_to_bytes(const SavedModel& saved);
GPUPCA_API SavedModel model_from_bytes(std::string_view bytes, const Context& context = {});

/// A MAT-file with the results of MATLAB's `pca` under their names, and the whole model beside
/// them.
GPUPCA_API void save_model_as_mat(const std::filesystem::path& path, const SavedModel& saved);
/// Reads what save_model_as_mat wrote. Throws FileError if its results have been changed since.
GPUPCA_API SavedModel load_model_from_mat(const std::filesystem::path& path,
                                          const Context& context = {});

struct SavedAccumulator {
  Accumulator accumulator;
  std::vector<std::string> feature_names = {};
};

GPUPCA_API void save_accumulator(const std::filesystem::path& path, const Accumulator& accumulator,
                                 const std::vector<std::string>& feature_names = {});
GPUPCA_API SavedAccumulator load_accumulator(const std::filesystem::path& path,
                                             const Context& context = {});

/// load_data, with the model's preprocessing where the options give none, and with pixels and
/// named columns in the model's order. Throws InputError if the features are not the model's.
GPUPCA_API Data load_data_for(const SavedModel& saved, const std::filesystem::path& path,
                              const LoadOptions& options = {}, const Context& context = {});
/// The same for the bytes of one image file, such as an upload. The result does not refer to them.
GPUPCA_API Data decode_image_for(const SavedModel& saved, std::string_view file,
                                 const LoadOptions& options = {});
/// The same for the features of other data.
GPUPCA_API Data load_data_like(const Data& other, const std::filesystem::path& path,
                               const LoadOptions& options = {}, const Context& context = {});
/// The same for what Model::transform gives.
GPUPCA_API Data load_scores_for(const SavedModel& saved, const std::filesystem::path& path,
                                const LoadOptions& options = {}, const Context& context = {});
/// Of what Model::transform gives: columns PC1, PC2 and so on, or the features with ZCA whitening.
GPUPCA_API Schema schema_of_scores(const SavedModel& saved);

/// The fit's shape and report as a JSON object.
GPUPCA_API std::string report_json(const Model& model);

}  // namespace gpupca::io
