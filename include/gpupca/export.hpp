#pragma once

#include "gpupca/version.h"

#if __cplusplus < 202002L
#error "gpupca's C++ headers need C++20 (-std=c++20). From C or older C++, use <gpupca/gpupca.h>."
#else
/// The headers that users include are empty without this, so that the error above is the only one.
#define GPUPCA_HAS_CXX20
#endif

/// Marks the symbols that the shared libraries export; all others are hidden.
#define GPUPCA_API __attribute__((visibility("default")))
