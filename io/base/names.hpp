#pragma once

#include <array>
#include <string>

#include "core/base/detail.hpp"
#include "gpupca/context.hpp"
#include "gpupca/error.hpp"
#include "gpupca/gallery.hpp"
#include "gpupca/io/data.hpp"
#include "gpupca/loadings.hpp"
#include "gpupca/options.hpp"

namespace gpupca::io {

inline constexpr std::array kBackends = {BackendKind::automatic, BackendKind::cpu,
                                         BackendKind::cuda};
inline constexpr std::array kSolvers = {Solver::automatic, Solver::covariance, Solver::gram,
                                        Solver::lanczos,   Solver::svd,        Solver::randomized};
inline constexpr std::array kWhitenings = {Whitening::none, Whitening::pca, Whitening::zca};
inline constexpr std::array kMissingRules = {Missing::error, Missing::drop, Missing::impute};
inline constexpr std::array kMetrics = {Metric::euclidean, Metric::cosine};
inline constexpr std::array kLoadings = {Loading::coefficients, Loading::correlations,
                                         Loading::contributions};
inline constexpr std::array kPrecisions = {ElementType::float32, ElementType::float64};
inline constexpr std::array kElementTypes = {
    ElementType::uint8,   ElementType::uint16,  ElementType::int32,
    ElementType::float32, ElementType::float64, ElementType::int8,
    ElementType::int16,   ElementType::float16, ElementType::bfloat16};

inline constexpr std::array kRoles = {ColumnRole::feature, ColumnRole::name, ColumnRole::label,
                                      ColumnRole::ignored};
inline constexpr std::array kAxes = {Axis::rows, Axis::columns};
inline constexpr std::array kBands = {Bands::first, Bands::last};
inline constexpr std::array kColours = {
    Preprocessing::Colour::luma, Preprocessing::Colour::channel_mean, Preprocessing::Colour::rgb};

constexpr std::string_view name_of(Axis axis) { return axis == Axis::rows ? "rows" : "columns"; }

constexpr std::string_view name_of(Bands bands) { return bands == Bands::first ? "first" : "last"; }

constexpr std::string_view name_of(Preprocessing::Colour colour) {
  if (colour == Preprocessing::Colour::luma) return "luma";
  return colour == Preprocessing::Colour::rgb ? "rgb" : "channel_mean";
}

constexpr std::string_view name_of(ColumnRole role) {
  return std::array{"feature", "name", "label", "ignored"}[static_cast<std::size_t>(role)];
}

/// The one of `choices` whose name_of is `name`.
template <class Enum, std::size_t kCount>
Enum named(const std::array<Enum, kCount>& choices, std::string_view name) {
  std::string known;
  for (const Enum choice : choices) {
    if (name_of(choice) == name) return choice;
    known.append(known.empty() ? "" : ", ").append(name_of(choice));
  }
  throw InputError("'" + std::string(name) + "' is not one of " + known);
}

}  // namespace gpupca::io
