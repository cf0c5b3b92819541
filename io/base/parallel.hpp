#pragma once

#include <algorithm>
#include <exception>
#include <string_view>

#include "core/base/arithmetic.hpp"
#include "gpupca/context.hpp"
#include "gpupca/error.hpp"

namespace gpupca::io::detail {

/// Runs body(0) to body(count - 1) on the context's threads, with a report of progress before each
/// `batch` of them. If several throw, the first in order is thrown on.
template <class Body>
void for_each_index(const ContextOptions& options, std::string_view stage, Index count, Index batch,
                    const Body& body) {
  [[maybe_unused]] const int threads = Context({.threads = options.threads}).threads();
  for (Index first = 0; first < count; first += batch) {
    if (options.progress && !options.progress({stage, to_double(first) / to_double(count)}))
      throw Cancelled();
    const Index end = std::min(count, first + batch);
    Index failed = end;
    std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (end - first > 1)
    for (Index i = first; i < end; ++i) {
      try {
        body(i);
      } catch (...) {
#pragma omp critical(gpupca_io_failure)
        if (i < failed) {
          failed = i;
          failure = std::current_exception();
        }
      }
    }
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace gpupca::io::detail
