#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {

void CpuBackend::sparse_gemm(const SparseView& a, MatrixView x, MutableView out) {
  const ScratchScope scope(meter_);
  const bool scatters = a.compression == Compression::columns;
  int parts = threads_for_flops(8 * to_double(a.stored()) * to_double(x.cols));
  // Each thread scatters into a sum of its own, which must be worth clearing and adding up.
  if (scatters)
    parts = parts_that_fit(a.stored() >= parts * out.rows ? parts : 1,
                           16 * out.rows * round_up(out.cols, 8));
  // The first line of each part, so that all have about as many entries and lines together.
  const auto first_line = [&](Index part) {
    const Index work = a.offset(0) + (a.stored() + a.lines()) * part / parts;
    Index low = 0;
    for (Index high = a.lines(); low < high;) {
      const Index middle = (low + high) / 2;
      a.offset(middle) + middle < work ? low = middle + 1 : high = middle;
    }
    return low;
  };
  const auto multiply = [&](int part, MutableView sum) {
    kernels_.sparse_gemm(a, first_line(part), first_line(part + 1), x, sum);
  };
  if (!scatters) return run_parts(parts, [&](int part) { multiply(part, out); });
  zero(out);
  add_parts<double>(parts, out, multiply);
}

}  // namespace gpupca::detail::cpu
