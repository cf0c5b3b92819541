#pragma once

#include "cpu/kernels.hpp"

namespace gpupca::detail::cpu {

/// The kernels, but without the integer ones unless those give known answers on extreme operands.
/// An instruction that saturates, on a processor or an emulator that we have not met, would not.
Kernels with_checked_integers(Kernels kernels);

}  // namespace gpupca::detail::cpu
