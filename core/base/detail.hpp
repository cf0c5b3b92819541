#pragma once

/// The library's internals live in gpupca::detail, and those of libgpupca_io in gpupca::io::detail.
/// The sources that implement the public API use them without qualification.
namespace gpupca {
namespace detail {}
using namespace detail;
}  // namespace gpupca

namespace gpupca::io {
namespace detail {}
using namespace detail;
}  // namespace gpupca::io
