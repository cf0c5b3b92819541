#include "cuda/transfers.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>

#include "core/base/arithmetic.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr Index kSlotBytes = Index{16} << 20;
constexpr Index kSmallBytes = Index{4} << 20;
constexpr Index kSmallUpload = Index{256} << 10;

Index row_bytes(MatrixView view) { return view.cols * size_of(view.type); }

/// A matrix of the shape of `like`, without gaps, at `memory`.
MutableView packed_at(void* memory, MatrixView like) {
  return {memory, like.type, like.rows, like.cols, like.cols, 1};
}

/// One core copies at a fraction of the bus's speed, so large copies take several.
void copy_on_cores([[maybe_unused]] int threads, MatrixView in, MutableView out) {
  constexpr Index kRun = Index{256} << 10;
  const Index bytes = row_bytes(in);
  const Index runs = divide_up(bytes, kRun);
#pragma omp parallel for schedule(static) num_threads(threads) if (in.rows * bytes > 4 * kRun)
  for (Index task = 0; task < in.rows * runs; ++task) {
    const Index offset = task % runs * kRun;
    std::memcpy(static_cast<char*>(out.row_range(task / runs, 1).data) + offset,
                static_cast<const char*>(in.row_range(task / runs, 1).data) + offset,
                std::min(kRun, bytes - offset));
  }
}

/// Calls copy(in, out) on pieces that fit a slot.
template <class Copy>
void in_pieces(MatrixView in, MutableView out, const Copy& copy) {
  const Index cols = std::min(in.cols, kSlotBytes / size_of(in.type));
  const Index rows = kSlotBytes / (cols * size_of(in.type));
  for (Index i = 0; i < in.rows; i += rows) {
    for (Index j = 0; j < in.cols; j += cols) {
      const auto piece = [&](auto view) {
        return view.row_range(i, std::min(rows, in.rows - i))
            .col_range(j, std::min(cols, in.cols - j));
      };
      copy(piece(in), piece(out));
    }
  }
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
  if (in.rows == 1 || (in.row_stride == in.cols && out.row_stride == in.cols)) {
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
  in_pieces(host, out, [&](MatrixView from, MutableView to) { upload_piece(from, to); });
}

void Transfers::upload_small(MatrixView host, MutableView out) {
  const Index bytes = round_up(host.rows * row_bytes(host), 64);
  if (small_used_ + bytes > kSmallBytes) synchronize();
  const MutableView pinned = packed_at(static_cast<char*>(small_.get()) + small_used_, host);
  small_used_ += bytes;
  copy_on_cores(host_threads_, host, pinned);
  copy_rows(pinned, out, cudaMemcpyHostToDevice);
}

void Transfers::upload_piece(MatrixView host, MutableView out) {
  const Slot& slot = slots_[next_slot_++ % slots_.size()];
  check(cudaEventSynchronize(slot.sent.get()), "cudaEventSynchronize");
  copy_on_cores(host_threads_, host, packed_at(slot.pinned.get(), host));
  check(cudaStreamWaitEvent(bus_.get(), slot.placed.get(), 0), "cudaStreamWaitEvent");
  check(cudaMemcpyAsync(slot.twin.get(), slot.pinned.get(), host.rows * row_bytes(host),
                        cudaMemcpyHostToDevice, bus_.get()),
        "cudaMemcpyAsync");
  check(cudaEventRecord(slot.sent.get(), bus_.get()), "cudaEventRecord");
  check(cudaStreamWaitEvent(compute_, slot.sent.get(), 0), "cudaStreamWaitEvent");
  copy_rows(packed_at(slot.twin.get(), host), out, cudaMemcpyDeviceToDevice);
  check(cudaEventRecord(slot.placed.get(), compute_), "cudaEventRecord");
}

void Transfers::download(MatrixView in, MutableView host) {
  in_pieces(in, host, [&](MatrixView from, MutableView to) {
    const MutableView pinned = packed_at(inbox_.get(), from);
    copy_rows(from, pinned, cudaMemcpyDeviceToHost);
    synchronize();
    copy_on_cores(host_threads_, pinned, to);
  });
}

void Transfers::synchronize() {
  check(cudaStreamSynchronize(compute_), "cudaStreamSynchronize");
  small_used_ = 0;
}

}  // namespace gpupca::detail::cuda
