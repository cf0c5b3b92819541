#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

/// A stand-in for the CUDA runtime, cuBLAS and cuSOLVER that computes on the host and is at least
/// as strict as their manuals. It is for tests only, and a run on it is not a run on a GPU.
namespace cuda_mock {

struct Counts {
  std::int64_t bytes_up = 0;
  std::int64_t bytes_down = 0;
  std::int64_t synchronizations = 0;  ///< of a stream
  std::int64_t calls = 0;             ///< that can fail
  std::int64_t allocations = 0;       ///< on the device
  std::int64_t set_ups = 0;           ///< handles, streams, pools and pinned buffers created
  std::int64_t launches = 0;          ///< kernels, and routines of cuBLAS and cuSOLVER
  std::int64_t int8_products = 0;
  std::int64_t gesvd_calls = 0;
  std::int64_t syevd_calls = 0;
  std::vector<const void*> sources = {};  ///< of the uploads
  /// Bytes sent while earlier products on the compute stream had not been waited for.
  std::int64_t bytes_up_behind_products = 0;
  std::int64_t live_bytes = 0;
  std::int64_t peak_bytes = 0;         ///< the most that live_bytes has been
  std::set<int> started_devices = {};  ///< those on which a context was created or made current
};

/// The machine, and what goes wrong on it. Negative numbers mean never.
struct Settings {
  int driver_version = 13000;
  int solver_version = 12004;  ///< CUDA 12 comes with 11401 to 11705
  int devices = 2;
  int taken_device = -1;          ///< in exclusive mode, and in use by another process
  bool is_consumer_card = false;  ///< 64 times slower in float64; otherwise it is like an H100
  bool has_pools = true;
  std::int64_t memory = std::int64_t{8} << 30;
  std::int64_t allocations_until_full = -1;
  std::int64_t calls_until_lost = -1;
  std::string failing_routine = {};  ///< gives info = 1, such as "syevd" or "gesvdj"
  bool jacobi_is_inexact = false;    ///< gesvdj reports success, with errors of 1e-10
  enum class Int8 { sound, wrong, ignores_beta, unsupported, fails } int8 = Int8::sound;
  bool batches_need_much_memory = false;  ///< 40 times a matrix's size for each
  bool qr_needs_6_mib = false;            ///< for a matrix of any size, as CUDA 13.0's does
};

Counts& counts();
Settings& settings();

/// The rules broken so far, among them every `info` that never reached the host. Starts afresh,
/// with default settings and counts.
std::vector<std::string> take_violations();

}  // namespace cuda_mock
