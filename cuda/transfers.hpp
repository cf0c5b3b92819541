#pragma once

#include <array>

#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

/// Copies between host memory and the device, through pinned buffers that are reused.
///
/// A large upload goes piece by piece: the host fills a pinned slot, a second stream sends it to
/// the slot's twin on the device, and the compute stream moves it into place. So the bus works
/// while the compute stream is busy with earlier work, and neither touches memory that the other
/// may be using. The first pieces are small, so that the bus starts soon, and memory that the
/// caller has pinned is sent from where it is.
class Transfers {
 public:
  explicit Transfers(cudaStream_t compute);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers();

  void set_host_threads(int threads) { host_threads_ = threads; }
  /// `host` may be reused when this returns.
  void upload(MatrixView host, MutableView out);
  /// Waits for the compute stream.
  void download(MatrixView in, MutableView host);
  void synchronize();

 private:
  static constexpr Index kFirstPieceBytes = Index{1} << 20;

  using Pinned = Owned<void*, cudaFreeHost>;
  struct Slot {
    Pinned pinned;
    Owned<void*, cudaFree> twin;
    Event sent;
    Event placed;
  };

  void upload_small(MatrixView host, MutableView out);
  void upload_piece(MatrixView host, MutableView out, bool is_direct);
  void copy_rows(MatrixView in, MutableView out, cudaMemcpyKind kind);

  cudaStream_t compute_;
  int host_threads_ = 1;
  Stream bus_;
  std::array<Slot, 8> slots_;
  Index piece_bytes_ = kFirstPieceBytes;
  std::size_t next_slot_ = 0;
  Pinned small_;  // filled by small uploads until the next synchronization
  Index small_used_ = 0;
  Pinned inbox_;
};

}  // namespace gpupca::detail::cuda
