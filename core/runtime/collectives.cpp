#include "core/runtime/collectives.hpp"

#include <algorithm>
#include <exception>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {

/// Thrown by check_errors. It becomes the library's exception once no rank will communicate again.
struct Collectives::Failure {
  enum class Kind { input, file, memory, backend, cancelled, other };
  struct Header {
    Kind kind;
    Index needed_bytes = 0;
    std::size_t length = 0;
  };

  Header header;
  std::string message;

  static Failure current() try { throw; } catch (const FileError& error) {
    return {{Kind::file}, error.what()};
  } catch (const InputError& error) {
    return {{Kind::input}, error.what()};
  } catch (const MemoryError& error) {
    return {{Kind::memory, error.needed_bytes()}, error.what()};
  } catch (const BackendError& error) {
    return {{Kind::backend}, error.what()};
  } catch (const Cancelled& error) {
    return {{Kind::cancelled}, error.what()};
  } catch (const std::exception& error) {
    return {{Kind::other}, error.what()};
  } catch (...) {
    return {{Kind::other}, "an exception of an unknown type"};
  }

  [[noreturn]] void raise() const {
    if (header.kind == Kind::file) throw FileError(message);
    if (header.kind == Kind::input) throw InputError(message);
    if (header.kind == Kind::memory) throw MemoryError(message, header.needed_bytes);
    if (header.kind == Kind::backend) throw BackendError(message);
    if (header.kind == Kind::cancelled) throw Cancelled();
    throw Error(message);
  }
};

void Collectives::run(const std::function<void()>& work) const {
  if (is_alone()) return work();
  try {
    try {
      work();
    } catch (const Failure&) {
      throw;
    } catch (...) {
      const Failure mine = Failure::current();
      check_errors(0, &mine);
    }
    check_errors(0);
  } catch (const Failure& failure) {
    failure.raise();
  }
}

void Collectives::check_errors(std::size_t bytes, const Failure* mine) const {
  constexpr double kFailed = -1;
  std::vector<double> states(size_);
  states[rank_] = mine != nullptr ? kFailed : static_cast<double>(bytes);
  ranks_->sum(states);
  if (const auto failed = std::find(states.begin(), states.end(), kFailed);
      failed != states.end()) {
    const int root = static_cast<int>(failed - states.begin());
    Failure failure = mine != nullptr ? *mine : Failure{};
    failure.header.length = failure.message.size();
    ranks_->broadcast(std::as_writable_bytes(std::span(&failure.header, 1)), root);
    failure.message.resize(failure.header.length);
    ranks_->broadcast(std::as_writable_bytes(std::span(failure.message)), root);
    if (std::count(states.begin(), states.end(), kFailed) < size_)
      failure.message = text("rank ", root, ": ", failure.message);
    throw Failure(std::move(failure));
  }
  if (std::count(states.begin(), states.end(), states[0]) < size_)
    throw Failure{{Failure::Kind::other}, "the ranks are not making the same calls"};
}

void Collectives::broadcast(std::span<std::byte> bytes, int root) const {
  check_errors(bytes.size() + 1);
  ranks_->broadcast(bytes, root);
}

void Collectives::broadcast_entries(MutableView packed, int root) const {
  if (is_alone()) return;
  const auto bytes = static_cast<std::size_t>(packed.rows * packed.cols * size_of(packed.type));
  broadcast({static_cast<std::byte*>(packed.data), bytes}, root);
}

void Collectives::sum(Table& table) const {
  if (is_alone()) return;
  const std::span values(table.mutable_view().at<double>(), table.rows() * table.cols());
  check_errors(values.size_bytes() + 1);
  ranks_->sum(values);
}

Table Collectives::gather(const std::vector<double>& mine) const {
  Table all(size_, std::ssize(mine));
  std::copy(mine.begin(), mine.end(), all.mutable_view().at<double>(rank_));
  sum(all);
  return all;
}

std::vector<double> Collectives::all_reduce_min(std::vector<double> values) const {
  const Table all = gather(values);
  for (Index rank = 0; rank < all.rows(); ++rank) {
    for (Index i = 0; i < all.cols(); ++i) values[i] = std::min(values[i], all(rank, i));
  }
  return values;
}

void together(Communicator& ranks, const std::function<void()>& work) {
  Collectives(&ranks).run(work);
}

}  // namespace gpupca
