#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "gpupca/export.hpp"

namespace gpupca {

/// Processes that fit one data set together. gpupca/mpi.hpp has the one on MPI. Every rank makes
/// the same calls, in the same order and with the same sizes.
class GPUPCA_API Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Replaces each value by its sum over the ranks.
  virtual void sum(std::span<double> values) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
};

/// Runs `work`, which does not communicate, on every rank. If it throws on any, all throw an error
/// of that kind with that message. It is for the steps around a fit, such as reading a shard.
GPUPCA_API void together(Communicator& ranks, const std::function<void()>& work);

}  // namespace gpupca
