#include "core/base/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

constexpr Index kMaxBytes = Index{1} << 62;

}  // namespace

void* allocate_host(Index bytes) {
  constexpr Index kHugePage = Index{2} << 20;
  const bool huge = bytes >= 2 * kHugePage;
  const Index alignment = huge ? kHugePage : 64;
  const Index size = round_up(std::max<Index>(bytes, 1), alignment);
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) {
    throw MemoryError(text("out of memory: cannot allocate ", bytes_text(to_double(bytes))), bytes);
  }
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

void copy_on_host(MatrixView in, MutableView out) {
  if (in.empty()) return;
  with_element_type(in.type, [&]<class From>(From) {
    with_element_type(out.type, [&]<class To>(To) {
      // In tiles, so that a transposing copy uses each cache line that it reads.
      const Index tile = in.col_stride == 1 ? in.cols : 64;
      for (Index first = 0; first < in.cols; first += tile) {
        const Index count = std::min(tile, in.cols - first);
        for (Index i = 0; i < in.rows; ++i) {
          const From* from = in.at<From>(i, first);
          To* to = out.at<To>(i, first);
          for (Index j = 0; j < count; ++j)
            to[j * out.col_stride] = static_cast<To>(from[j * in.col_stride]);
        }
      }
    });
  });
}

Index matrix_bytes(ElementType type, Index rows, Index cols) {
  require_memory(to_double(rows) * to_double(cols) * to_double(size_of(type)), kMaxBytes);
  return rows * cols * size_of(type);
}

void refuse_memory(double needed, Index limit) {
  throw MemoryError(text("the job needs ", bytes_text(needed), " of memory, but the limit is ",
                         bytes_text(to_double(limit))),
                    static_cast<Index>(std::ceil(std::min(needed, to_double(kMaxBytes)))));
}

}  // namespace gpupca::detail
