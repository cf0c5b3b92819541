#pragma once

#include "apps/console.hpp"
#include "gpupca/io.hpp"
#include "gpupca/manifold.hpp"

/// Results in words and in JSON.
namespace gpupca::app {

void tell_input(Console& console, const io::Data& data);
/// Says nothing if no value was missing.
void tell_gaps(Console& console, const GapReport& gaps);
/// With `verbose`, the text also has the solver's details. The JSON always has them.
void tell_fit(Console& console, const io::SavedModel& saved, bool verbose);
/// What a model was fitted to and how, and then as tell_fit.
void tell_model(Console& console, const io::SavedModel& saved);
void tell_embedding(Console& console, const Embedding& embedding);
void tell_machine(Console& console, const Context& context);
void tell_compression(Console& console, const io::Compression& compression);
void tell_comparison(Console& console, const io::Comparison& comparison);

}  // namespace gpupca::app
