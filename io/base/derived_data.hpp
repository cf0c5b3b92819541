#pragma once

#include "gpupca/io/data.hpp"

namespace gpupca::io::detail {

/// `data` with each chunk of its rows replaced by what map(chunk, out) writes; a stream stays one.
Data with_mapped_rows(Data data, ElementType type, Index cols,
                      const std::function<void(MatrixView, MutableView)>& map);
/// `data` with feature j taken from its feature from[j].
Data with_features(const Data& data, const std::vector<Index>& from);
/// For with_features: how to bring the pixels of an image into another order.
std::vector<Index> pixel_permutation(ImageShape from, Axis order);

inline constexpr Index kAbsent = -1;
/// Where each of `wanted` is among `names`, or kAbsent. Repeated names are matched in their order.
std::vector<Index> positions_of(const std::vector<std::string>& wanted,
                                const std::vector<std::string>& names);

}  // namespace gpupca::io::detail
