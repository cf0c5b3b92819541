#include "cpu/cpu_backend.hpp"

#include <atomic>
#include <cmath>
#include <cstdlib>

#include "core/backend/host_backend.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "cpu/forks.hpp"
#include "cpu/known_answers.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail {

std::unique_ptr<Backend> make_host_backend(int threads) {
  static const cpu::Kernels kernels = [] {
    const char* ceiling = std::getenv("GPUPCA_MAX_ISA");
    return cpu::with_checked_integers(cpu::select_kernels(ceiling == nullptr ? "" : ceiling));
  }();
  return std::make_unique<cpu::CpuBackend>(host_threads(threads), kernels);
}

int host_threads(int threads) {
  if (cpu::has_lost_its_threads()) return 1;
  if (threads > 0) return threads;
  // OpenMP's own default is every core that the process may run on, whatever its quota.
  static const int unset = std::getenv("OMP_NUM_THREADS") == nullptr ? omp_get_num_procs() : 0;
  const int openmp = omp_get_max_threads();
  return openmp == unset ? std::min(openmp, machine_cores()) : openmp;
}

void run_tasks(int threads, Index count, const std::function<void(Index)>& task) {
  std::atomic<Index> next = 0;
  cpu::run_parts(count > 1 ? host_threads(threads) : 1, [&](int /*part*/) {
    for (Index i = next++; i < count; i = next++) task(i);
  });
}

namespace cpu {

CpuBackend::CpuBackend(int threads, const Kernels& kernels, Index most_one_stage_order)
    : threads_(threads), kernels_(kernels), most_one_stage_order_(most_one_stage_order) {}

std::string CpuBackend::description() const {
  return text(threads_, threads_ == 1 ? " thread, " : " threads, ", kernels_.name);
}

static fitted::Family processor_family(const Kernels& kernels) {
  using enum fitted::Family;
#if defined(__x86_64__)
  if (kernels.has_dot_products) return vnni;
  if (__builtin_cpu_is("amdfam17h")) return zen_2;
  return __builtin_cpu_is("amd") ? zen_3 : other_x86;
#else
  return kernels.has_dot_products ? arm_dotprod : other_arm;
#endif
}

CostModel CpuBackend::costs() const { return fitted::cpu_costs(threads_, kernels_.lanes); }

Capabilities CpuBackend::capabilities() const {
  const CostModel rates = costs();
  std::vector<ProductKind> own;
  own.reserve(12);
  using enum ElementType;
  for (const auto& [input, type] :
       {std::pair(float32, float32), {float64, float64}, {uint16, float32}, {float32, float64}}) {
    const double efficiency =
        input == type ? fitted::kFusedEfficiency : fitted::kWideningFusedEfficiency;
    own.push_back({Operation::fused, Arithmetic::floating_point, input, type, epsilon_of(type),
                   efficiency * rates.gemm_in(type)});
  }
  if (kernels_.bytes.dots != nullptr) {
    const fitted::IntegerSpeedups speedups = fitted::integer_speedups(processor_family(kernels_));
    own.push_back(ProductKind::exact_bytes(speedups.bytes * rates.gemm));
    for (const Arithmetic arithmetic : {Arithmetic::exact_integer, Arithmetic::rounded_data})
      own.push_back(ProductKind::in_16_bits(arithmetic, speedups.shorts * rates.gemm));
    own.push_back({Operation::fused, Arithmetic::rounded_vectors, ElementType::uint8,
                   ElementType::float32, 0x1p-15, speedups.fused_bytes * rates.gemm});
  }
  return {rates, std::move(own), true};
}

Index CpuBackend::free_bytes() const { return machine_memory(); }

void* CpuBackend::allocate(Index bytes) { return allocate_host(bytes); }

void CpuBackend::release(void* memory) noexcept { std::free(memory); }

// All threads or one: OpenMP stops and starts threads whenever the size of its team changes.
int CpuBackend::threads_for_entries(MatrixView view) const {
  return to_double(view.rows) * to_double(view.cols) >= kEntryGrain ? threads_ : 1;
}

int CpuBackend::threads_for_flops(double flops) const { return flops >= kFlopGrain ? threads_ : 1; }

}  // namespace cpu
}  // namespace gpupca::detail
