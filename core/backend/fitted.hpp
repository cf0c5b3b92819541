#pragma once

#include <cmath>

#include "core/backend/cost_model.hpp"

/// Every constant of the planner and the error model that was measured or fitted, and not derived.
/// The costs only steer the choice of a plan. The error bounds decide whether a result is accepted.
namespace gpupca::detail::fitted {

// Costs on the CPU were fitted to stage times on 2 cores, until `auto` came within 20% of the best
// solver in the cases of bench/compare_solvers.py. The scaling with more threads agrees with the
// rates of one machine with 16: clocks fall and barriers lengthen. A workstation's memory is
// assumed to be saturated by about 10 cores.

/// `lanes` is the number of floats in a vector register.
inline CostModel cpu_costs(int threads, Index lanes) {
  const double cores = threads <= 2 ? threads : 2 * std::pow(threads / 2.0, 0.85);
  return {.gemm = 8e9 * to_double(lanes) * cores,
          .thin = 0.7,
          .bandwidth = std::min(21e9 * std::pow(threads, 0.6), 80e9),
          .eigh = {.quadratic = 1.6e-8,
                   .cubic = std::min(6e-11, 8.5e-11 / cores),
                   .vectors = 0.55,
                   .float32 = 0.6},
          .step_seconds = 3e-5 * std::max(1.0, std::sqrt(threads / 4.0)),
          .least_block = 4,
          .cache_bytes = Index{24} << 20,
          .panel_bytes = Index{threads} << 18};
}

// Rates of products, as multiples of gemm's.
inline constexpr double kSyrkEfficiency = 0.9;
inline constexpr double kFusedEfficiency = 0.8;
inline constexpr double kWideningFusedEfficiency = 0.7;

/// Processors by their integer multiply-adds. AMD's Zen 1 and 2 have one unit for them, and Zen 3
/// two.
enum class Family { vnni, zen_2, zen_3, other_x86, arm_dotprod, other_arm };
struct IntegerSpeedups {
  double bytes;
  double shorts;  ///< with the time of rounding them
  double fused_bytes;
};
/// Measured with AVX-512 VNNI and on Zen 3. The others follow from the counts of instructions: on
/// Arm, 16-bit products take twice as many as floats.
constexpr IntegerSpeedups integer_speedups(Family family) {
  switch (family) {
    case Family::vnni: return {3.9, 1.56, 1.6};
    case Family::zen_2: return {1.0, 0.8, 0.85};
    case Family::zen_3: return {1.8, 1.44, 1.53};
    case Family::other_x86: return {1.5, 1.2, 1.28};
    case Family::arm_dotprod: return {3.5, 0.4, 0.45};
    case Family::other_arm: break;
  }
  return {0.5, 0.4, 0.45};
}
/// The part of the 16-bit rate which is left at this order, since rounding takes time for each
/// entry, and for integers of this standard deviation, since the larger they are the sooner int32
/// is flushed.
constexpr double rounded_efficiency(double order, double deviation) {
  return 1 / (1 + 60 / order + squared(deviation / 7000));
}
/// The range of the largest feature's deviation, in steps, that data may be rounded to. Within the
/// first, slabs have their full depth; beyond the second, outliers would soon exceed 16 bits.
inline constexpr double kCoarsestRounding = 1700;
inline constexpr double kFinestRounding = 3600;
inline constexpr double kMostGridDeviation = 5000;
/// Data is on a grid if its distance from it is at most this many eps of its own norm.
inline constexpr double kMostOffGrid = 4;
/// The operations of gemm that take as long as one entry of sparse data does in B' B x, for a tile
/// of so many vectors.
constexpr double sparse_entry_flops(double vectors) { return 120 + 25 * vectors; }
/// To add the product of two entries to a matrix of this order. Each cache line that a row with so
/// many `entries` touches costs more as the matrix outgrows the caches.
constexpr double sparse_pair_seconds(double order, double entries) {
  return 1e-9 * (1 + std::min(order, 4000.0) / 300 * order / std::max(order, 8 * entries));
}
inline constexpr double kSparseCopySeconds =
    1e-8;  ///< to copy one entry into the other compression
inline constexpr double kQrEfficiency = 0.5;
// And as multiples of a thin gemm's.
inline constexpr double kTwoGemmsEfficiency = 0.75;
inline constexpr double kOrthogonalizingEfficiency = 0.6;

inline constexpr double kCacheSpeedup =
    1.3;                                  ///< of reading a matrix that fits the last-level cache
inline constexpr double kSvdPerEigh = 6;  ///< the time of gesdd over that of eigh
inline constexpr double kSubspaceIterations = 10;

// Costs on a GPU were measured on an H100, and are scaled by the number of multiprocessors. The
// factors for other kinds of card come from data sheets. The network's cost is a guess.

struct GpuModel {
  int multiprocessors;
  int capability;        ///< 90 for compute capability 9.0
  int float64_slowdown;  ///< without tensor cores: 2 on data-center cards, 32 or 64 on the others

  [[nodiscard]] bool is_for_data_centers() const { return float64_slowdown <= 2; }
  /// On these, cuBLAS multiplies float64 on tensor cores, as fast as float32.
  [[nodiscard]] bool has_float64_tensor_cores() const {
    return capability == 80 || capability == 90;
  }
  /// The rate of int8 tensor cores, as a multiple of gemm's.
  [[nodiscard]] double byte_speedup() const { return is_for_data_centers() ? 15 : 7; }
};

inline CostModel gpu_costs(const GpuModel& gpu) {
  const double units = gpu.multiprocessors;
  const double slowdown = gpu.has_float64_tensor_cores() ? 1 : gpu.float64_slowdown;
  return {
      .gemm = (gpu.capability <= 80 ? 1.7e11 : 3.7e11) * units,  // 64 or 128 lanes in each
      .float64_slowdown = slowdown,
      .thin = 1,
      .bandwidth = (gpu.is_for_data_centers() ? 19e9 : 6e9) * units,
      .upload = gpu.capability >= 90 ? 40e9 : 20e9,  // PCIe 5 or 4
      .eigh = {.linear = 9e-6, .cubic = 1.8e-10 * std::sqrt(gpu.float64_slowdown / 2.0) / units},
      .step_seconds = 1.7e-4,
      .least_block = 32,
      .panel_bytes = Index{64} << 20};
}

inline constexpr double kCudaStartSeconds = 1;  ///< to load CUDA's libraries and create handles
inline constexpr double kNetworkBytesPerSecond = 1e9;

// Convergence was fitted to the counts of Lanczos vectors on the face data sets of
// docs/performance.md and on Gaussian noise. `tight` is the tolerance of float64 results.

/// The Lanczos vectors that `count` eigenpairs of face-like data take. Wider blocks need fewer
/// steps, down to about three. It was fitted to blocks of 4 to 128.
inline Index lanczos_vectors(Index count, Index block, bool tight) {
  const double k = to_double(count);
  const double b = to_double(block);
  const double steps = 2.7 + (0.8 + 0.65 * std::sqrt(k)) * std::pow(std::min(1.0, 8 / b), 0.6);
  const double surplus = b * steps * (tight ? 1.6 : 1) * (block < 8 ? 1.25 : 1);
  return round_up(static_cast<Index>(1.55 * k + surplus), block);
}

/// The same where about `members` leading eigenvalues form a cluster.
inline double lanczos_vectors_in_cluster(double count, double block, bool tight, double members) {
  return std::min(3.5 * count + std::sqrt(8 * block) * (tight ? 32 : 17),
                  2.5 * members + 4 * block);
}

/// The top of a spectrum is a cluster if the Ritz value a quarter of the way down a small basis is
/// above this fraction of the first.
inline constexpr double kClusterRatio = 0.6;
/// A spectrum counts as flat if it takes this many times the vectors of lanczos_vectors.
inline constexpr double kFlatSlowdown = 1.5;
/// The number of face-like components that explain this fraction: k of them leave about 9 / k.
constexpr double components_for(double fraction) { return 9 / (1 - fraction); }
/// The k-th eigenvalue of face-like data, as a fraction of the total, halved for a margin.
inline double eigenvalue_fraction(double k) { return 0.1 * std::pow(k, -1.2); }
/// The standard deviations of random rounding errors that well-separated values must tolerate.
inline constexpr double kSeparatedHeadroom = 6;
inline constexpr double kGuessedCountPenalty = 1.3;  ///< on the time, since it may be too low

/// Where the largest eigenvalue is within this factor of their mean, so few are too small for a
/// float32 eigensolver that refining them costs less than it saves.
inline constexpr double kMildSpectrum = 25;
/// A sample's eigenvalues are trusted to this factor in deciding whether float32 suffices.
inline constexpr double kSampleMargin = 2;
/// float32 vectors have been good enough to refine the values where the error was up to this many
/// times the tolerance.
inline constexpr double kRefinableError = 30;

/// The time that float32 is expected to waste by proving too coarse, as a fraction of its plan's.
/// It lasts for about 400 components of faces.
constexpr double float32_risk(double count, double rank) {
  return std::min(1.5, 0.1 + 0.6 * (count / rank) + squared(count / 600));
}

// Error bounds are the largest errors seen in the contract's random trials (GPUPCA_TRIALS in
// docs/development.md), with a margin. They are in units of eps times the largest eigenvalue,
// unless they say otherwise.

constexpr double eigensolver_error(ElementType type) {
  return type == ElementType::float32 ? 0.75 : 4;
}
/// The dense eigensolver in float32. Its error grows with the number of eigenvalues next to 0:
/// those below kNearlyNull of the largest.
inline double dense_float32_error(Index nearly_null) {
  return 2 + 0.25 * std::sqrt(to_double(nearly_null));
}
inline constexpr double kNearlyNull = 1e-4;
inline constexpr double kCrossProductError = 8;  ///< roundoff times the largest diagonal entry
inline constexpr double kImplicitError = 2;      ///< eps times the largest feature's sum of squares
inline constexpr double kIterationError = 4;     ///< what no further iteration removes
inline constexpr double kRefinementError = 12;   ///< eps times the largest of the refined values
inline constexpr double kMultiplicityBlur = 25;  ///< Ritz values this close may be one eigenvalue
inline constexpr double kOutputResidual = 8;     ///< what the last steps of a fit add to a residual

}  // namespace gpupca::detail::fitted
