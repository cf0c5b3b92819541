#pragma once

/// A fit over the ranks of an MPI communicator. Link MPI yourself: libgpupca does not.

#include "gpupca/export.hpp"

#ifdef GPUPCA_HAS_CXX20

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "gpupca/gpupca.hpp"

namespace gpupca::mpi {

/// Only the calling thread communicates, so MPI_THREAD_FUNNELED is enough.
class Ranks final : public Communicator {
 public:
  explicit Ranks(MPI_Comm comm) : comm_(comm) {
    check(MPI_Comm_rank(comm, &rank_));
    check(MPI_Comm_size(comm, &size_));
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void sum(std::span<double> values) override {
    in_pieces(values, [&](double* first, int count) {
      return MPI_Allreduce(MPI_IN_PLACE, first, count, MPI_DOUBLE, MPI_SUM, comm_);
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    in_pieces(bytes, [&](std::byte* first, int count) {
      return MPI_Bcast(first, count, MPI_BYTE, root, comm_);
    });
  }

  /// `options` with this rank's own GPU, and with its share of the machine's cores and memory where
  /// they name none. Every rank calls it.
  [[nodiscard]] ContextOptions share_of_machine(ContextOptions options = {}) const {
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine));
    const Ranks local(machine);
    check(MPI_Comm_free(&machine));
    if (options.backend != BackendKind::cpu)
      options.device = local.rank() % std::max(1, cuda_device_count());
    if (options.memory_limit == 0) options.memory_limit = machine_memory() / local.size();
    cpu_set_t bound;
    if (options.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr &&
        sched_getaffinity(0, sizeof(bound), &bound) == 0) {
      const int share = machine_cores() / local.size();
      options.threads = std::clamp(share, 1, CPU_COUNT(&bound));
    }
    return options;
  }

 private:
  static void check(int status) {
    if (status != MPI_SUCCESS) throw Error("MPI failed with code " + std::to_string(status));
  }

  /// MPI counts in an int.
  template <class T, class Call>
  static void in_pieces(std::span<T> all, const Call& call) {
    constexpr std::size_t kMost = std::size_t{1} << 27U;
    for (std::size_t done = 0; done < all.size(); done += kMost)
      check(call(all.data() + done, static_cast<int>(std::min(kMost, all.size() - done))));
  }

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

/// gpupca::fit of all ranks' shards, each a MatrixView or a RowSource.
template <class Shard>
Model fit(const Context& context, MPI_Comm comm, const Shard& shard,
          const FitOptions& options = {}) {
  Ranks ranks(comm);
  return gpupca::fit(context, ranks, shard, options);
}

}  // namespace gpupca::mpi

#endif
