#pragma once

#include "apps/steps.hpp"

namespace gpupca::app {

using Command = void (*)(Steps&);

void run_fit(Steps& steps);
void run_impute(Steps& steps);
void run_transform(Steps& steps);
void run_inverse(Steps& steps);
void run_reconstruct(Steps& steps);
void run_eigenfaces(Steps& steps);
void run_loadings(Steps& steps);
void run_outliers(Steps& steps);
void run_identify(Steps& steps);
void run_gallery(Steps& steps);
void run_convert(Steps& steps);
void run_compress(Steps& steps);
void run_compare(Steps& steps);
void run_info(Steps& steps);
void run_lle(Steps& steps);
void run_dimension(Steps& steps);
void run_batch(Steps& steps);

/// What a fit is given.
struct FitInput {
  io::Data data;
  std::vector<double> weights = {};  ///< or none
  double load_seconds = 0;
  bool is_whole = true;  ///< false for one rank's file among several

  /// The command line's, with these weights and `missing`.
  [[nodiscard]] FitOptions options(const Arguments& arguments, Missing missing) const;
};

/// Checks the options and outputs of `fit`, before any work.
void check_fit(const Arguments& arguments);
FitInput read_fit_input(const Steps& steps, Missing missing);
/// What follows a fit: its summary and its files.
void deliver_fit(Steps& steps, const Model& model, const FitInput& input);

/// The gallery with the data's samples. Those without a label are each a person of their own.
Gallery enrolled(const Steps& steps, const Gallery& gallery, const io::Data& data);

}  // namespace gpupca::app
