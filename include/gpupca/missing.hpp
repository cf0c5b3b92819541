#pragma once

#include <string_view>
#include <vector>

#include "gpupca/row_source.hpp"

namespace gpupca {

/// What a fit does about missing values, which are NaN. docs/missing.md has the method.
enum class Missing {
  error,   ///< it throws MissingValueError
  drop,    ///< it leaves out the rows that have any
  impute,  ///< it estimates them together with the components
};

GPUPCA_API std::string_view name_of(Missing missing);

/// The numbers of the rows that hold no NaN, ascending. It takes one pass, and throws InputError
/// for an infinity.
GPUPCA_API std::vector<Index> complete_rows(const Context& context, const RowSource& data);

/// The source of only these rows. Throws InputError unless they ascend and are among the data's.
GPUPCA_API RowSource selected_rows(const Context& context, RowSource data, std::vector<Index> rows);

}  // namespace gpupca
