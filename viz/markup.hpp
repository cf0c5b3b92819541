#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gpupca/io/data.hpp"

/// Pieces of an HTML page.
namespace gpupca::io::detail {

/// Text that stays text, in an element or an attribute.
std::string escaped(std::string_view text);

/// An SVG of each component's fraction of the variance, on a logarithmic scale.
std::string scree_plot(std::span<const double> ratios);
std::string cumulative_plot(std::span<const double> ratios);
/// An SVG of the first two columns of `points`, which has a row for each of the data's, coloured by
/// label, and its legend.
std::string scatter_plot(MatrixView points, const Data& data, const std::string& x_title,
                         const std::string& y_title);

}  // namespace gpupca::io::detail
