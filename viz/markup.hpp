#pragma once

#include <string>
#include <string_view>

#include "core/base/detail.hpp"
#include "gpupca/io/tables.hpp"

/// Pieces of an HTML page.
namespace gpupca::io::detail {

/// Text that stays text, in an element or an attribute.
std::string escaped(std::string_view text);

std::string paragraph(std::string_view text);
/// It scrolls sideways where the page is too narrow for it.
std::string html_table(const ResultTable& table);

}  // namespace gpupca::io::detail
