#pragma once

#include "apps/arguments.hpp"
#include "apps/console.hpp"

/// What a model says about its data, in tables and in JSON.
namespace gpupca::app {

/// The importance table and the leading loadings.
void tell_components(Console& console, const io::SavedModel& saved);
void tell_notes(Console& console, const std::vector<std::string>& notes);
/// The JSON has the `whole` table, or none of it.
void tell_loadings(Console& console, const Model& model, const io::ResultTable& table, Loading kind,
                   bool whole);
void tell_outliers(Console& console, const io::SavedModel& saved, const io::Data& data,
                   const Outliers& outliers, double alpha);
void tell_reconstruction(Console& console, const std::vector<Index>& counts,
                         const std::vector<ReconstructionError>& errors);
void tell_gallery(Console& console, const Gallery& gallery);
void tell_matches(Console& console, const Gallery& gallery, const io::Data& probes,
                  const Matches& matches, const Arguments& arguments);

}  // namespace gpupca::app
