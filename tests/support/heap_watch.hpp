#pragma once

#include <functional>

#include "gpupca/view.hpp"

namespace gpupca::test {

/// The most bytes that the test program's own code, the library's included, had allocated at one
/// time since `work` began. It is measured at the allocator, apart from the library's own count.
Index peak_heap_bytes(const std::function<void()>& work);

}  // namespace gpupca::test
