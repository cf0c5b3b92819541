#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "core/base/table.hpp"
#include "gpupca/communicator.hpp"

namespace gpupca::detail {

/// Collective operations over the ranks of one call. By default there is only this process, and
/// nothing is exchanged.
///
/// Every operation starts with a check for errors. A rank that has thrown joins the next check with
/// its error, which all ranks then throw, so that none is left waiting.
class Collectives {
 public:
  explicit Collectives(Communicator* ranks = nullptr)
      : ranks_(ranks), rank_(ranks ? ranks->rank() : 0), size_(ranks ? ranks->size() : 1) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_alone() const { return size_ == 1; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// All exchanges take place within `work`.
  void run(const std::function<void()>& work) const;

  /// All-reduce: adds up the ranks' tables.
  void sum(Table& table) const;
  /// All-gather: the result has a row for each rank.
  [[nodiscard]] Table gather(const std::vector<double>& mine) const;
  /// The least of each value over the ranks.
  [[nodiscard]] std::vector<double> all_reduce_min(std::vector<double> values) const;
  /// Whether `mine` is true on every rank.
  [[nodiscard]] bool all(bool mine) const {
    return is_alone() ? mine : all_reduce_min({mine ? 1.0 : 0})[0] > 0;
  }
  /// Gives every rank what `root` has. A view is of host memory without gaps.
  void broadcast_entries(MutableView packed, int root = 0) const;
  template <class T>
  void broadcast(T& value, int root = 0) const {
    if (is_alone()) return;
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast(std::as_writable_bytes(std::span(&value, 1)), root);
    } else {
      std::size_t count = value.size();
      broadcast(count, root);
      value.resize(count);
      broadcast(std::as_writable_bytes(std::span(value)), root);
    }
  }

 private:
  struct Failure;

  void check_errors(std::size_t bytes, const Failure* mine = nullptr) const;
  void broadcast(std::span<std::byte> bytes, int root) const;

  Communicator* ranks_;
  int rank_;
  int size_;
};

}  // namespace gpupca::detail
