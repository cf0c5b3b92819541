#include "cuda/transfers.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>

#include "core/base/arithmetic.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr Index kSlotBytes = Index{8} << 20;
constexpr Index kSmallBytes = Index{4} << 20;
constexpr Index kSmallUpload = Index{256} << 10;

Index row_bytes(MatrixView view) { return view.cols * size_of(view.type); }

/// A matrix of the shape of `like`, without gaps, at `memory`.
MutableView packed_at(void* memory, MatrixView like) {
  return {memory, like.type, like.rows, like.cols, like.cols, 1};
}

bool has_gaps(MatrixView view) { return view.rows > 1 && view.row_stride != view.cols; }

/// One core copies at a fraction of the bus's speed, so a large copy is cut into one long run of
/// bytes for each thread.
void copy_on_cores(int threads, MatrixView in, MutableView out) {
  constexpr Index kLeastSharedBytes = Index{512} << 10;
  const Index total = in.rows * row_bytes(in);
  const Index line = has_gaps(in) || has_gaps(out) ? row_bytes(in) : total;
  const Index parts = total < kLeastSharedBytes ? 1 : threads;
  const auto copy = [&](Index part) {
    const Index end = total * (part + 1) / parts;
    for (Index at = total * part / parts, row = at / line; at < end; at = ++row * line) {
      const Index offset = at - row * line;
      std::memcpy(static_cast<char*>(out.row_range(row, 1).data) + offset,
                  static_cast<const char*>(in.row_range(row, 1).data) + offset,
                  std::min(line - offset, end - at));
    }
  };
  if (parts == 1) return copy(0);
#pragma omp parallel for schedule(static) num_threads(threads)
  for (Index part = 0; part < parts; ++part) copy(part);
}

/// Calls copy(in, out) on pieces of at most `bytes`, which `copy` may raise.
template <class Copy>
void in_pieces(MatrixView in, MutableView out, const Index& bytes, const Copy& copy) {
  for (Index i = 0, rows = 0; i < in.rows; i += rows) {
    const Index cols = std::min(in.cols, bytes / size_of(in.type));
    rows = std::min(bytes / (cols * size_of(in.type)), in.rows - i);
    for (Index j = 0; j < in.cols; j += cols) {
      const auto piece = [&](auto view) {
        return view.row_range(i, rows).col_range(j, std::min(cols, in.cols - j));
      };
      copy(piece(in), piece(out));
    }
  }
}

bool is_pinned(MatrixView host) {
  return std::ranges::all_of(
      std::array{host.data, host.row_range(host.rows - 1, 1).col_range(host.cols - 1, 1).data},
      [](const void* entry) {
        cudaPointerAttributes found{};
        check(cudaPointerGetAttributes(&found, entry), "cudaPointerGetAttributes");
        return found.type == cudaMemoryTypeHost;
      });
}

}  // namespace

Transfers::Transfers(cudaStream_t compute) : compute_(compute), bus_(new_stream()) {
  const auto pinned = [](Index bytes) {
    return created<Pinned>("cudaHostAlloc", cudaHostAlloc, bytes, cudaHostAllocDefault);
  };
  for (Slot& slot : slots_) {
    slot = {pinned(kSlotBytes), created<decltype(slot.twin)>("cudaMalloc", cudaMalloc, kSlotBytes),
            new_event(), new_event()};
  }
  small_ = pinned(kSmallBytes);
  inbox_ = pinned(kSlotBytes);
}

Transfers::~Transfers() {
  taken(cudaStreamSynchronize(bus_.get()));
  taken(cudaStreamSynchronize(compute_));
}

void Transfers::copy_rows(MatrixView in, MutableView out, cudaMemcpyKind kind) {
  const Index size = size_of(in.type);
  if (!has_gaps(in) && !has_gaps(out)) {
    return check(cudaMemcpyAsync(out.data, in.data, in.rows * row_bytes(in), kind, compute_),
                 "cudaMemcpyAsync");
  }
  // A pitch has 31 bits.
  if (std::max(in.row_stride, out.row_stride) * size >= Index{1} << 31) {
    for (Index i = 0; i < in.rows; ++i) copy_rows(in.row_range(i, 1), out.row_range(i, 1), kind);
    return;
  }
  check(cudaMemcpy2DAsync(out.data, out.row_stride * size, in.data, in.row_stride * size,
                          row_bytes(in), in.rows, kind, compute_),
        "cudaMemcpy2DAsync");
}

void Transfers::upload(MatrixView host, MutableView out) {
  if (host.rows * row_bytes(host) <= kSmallUpload) return upload_small(host, out);
  const bool is_direct = !has_gaps(host) && is_pinned(host);
  in_pieces(host, out, piece_bytes_, [&](MatrixView from, MutableView to) {
    upload_piece(from, to, is_direct);
    piece_bytes_ = std::min(2 * piece_bytes_, kSlotBytes);
  });
  if (is_direct) check(cudaStreamSynchronize(bus_.get()), "cudaStreamSynchronize");
}

void Transfers::upload_small(MatrixView host, MutableView out) {
  const Index bytes = round_up(host.rows * row_bytes(host), 64);
  if (small_used_ + bytes > kSmallBytes) synchronize();
  const MutableView pinned = packed_at(static_cast<char*>(small_.get()) + small_used_, host);
  small_used_ += bytes;
  copy_on_cores(host_threads_, host, pinned);
  copy_rows(pinned, out, cudaMemcpyHostToDevice);
}

void Transfers::upload_piece(MatrixView host, MutableView out, bool is_direct) {
  const Slot& slot = slots_[next_slot_++ % slots_.size()];
  if (!is_direct) {
    check(cudaEventSynchronize(slot.sent.get()), "cudaEventSynchronize");
    copy_on_cores(host_threads_, host, packed_at(slot.pinned.get(), host));
  }
  check(cudaStreamWaitEvent(bus_.get(), slot.placed.get(), 0), "cudaStreamWaitEvent");
  check(cudaMemcpyAsync(slot.twin.get(), is_direct ? host.data : slot.pinned.get(),
                        host.rows * row_bytes(host), cudaMemcpyHostToDevice, bus_.get()),
        "cudaMemcpyAsync");
  check(cudaEventRecord(slot.sent.get(), bus_.get()), "cudaEventRecord");
  check(cudaStreamWaitEvent(compute_, slot.sent.get(), 0), "cudaStreamWaitEvent");
  copy_rows(packed_at(slot.twin.get(), host), out, cudaMemcpyDeviceToDevice);
  check(cudaEventRecord(slot.placed.get(), compute_), "cudaEventRecord");
}

void Transfers::download(MatrixView in, MutableView host) {
  in_pieces(in, host, kSlotBytes, [&](MatrixView from, MutableView to) {
    const MutableView pinned = packed_at(inbox_.get(), from);
    copy_rows(from, pinned, cudaMemcpyDeviceToHost);
    synchronize();
    copy_on_cores(host_threads_, pinned, to);
  });
}

void Transfers::synchronize() {
  check(cudaStreamSynchronize(compute_), "cudaStreamSynchronize");
  small_used_ = 0;
  piece_bytes_ = kFirstPieceBytes;
}

}  // namespace gpupca::detail::cuda
