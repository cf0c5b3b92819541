#pragma once

#include "apps/arguments.hpp"

/// The values of options that are more than a number. Bad text throws InputError.
namespace gpupca::app {

Components parse_components(const std::string& text);
/// Integers from 0 between separators; none if the text is anything else.
std::vector<Index> parse_counts(const std::string& text, char separator);
io::ImageShape parse_shape(const std::string& flag, const std::string& text, bool may_have_colour);
io::Size parse_size(const std::string& flag, const std::string& text);
io::Crop parse_crop(const std::string& text);
char parse_delimiter(const std::string& text);

}  // namespace gpupca::app
