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
void run_convert(Steps& steps);
void run_compress(Steps& steps);
void run_compare(Steps& steps);
void run_info(Steps& steps);
void run_lle(Steps& steps);
void run_dimension(Steps& steps);
void run_batch(Steps& steps);

/// What follows a fit: its summary and its files.
void deliver_fit(Steps& steps, const io::SavedModel& saved, const io::Data& data,
                 double load_seconds);

}  // namespace gpupca::app
