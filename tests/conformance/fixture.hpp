#pragma once

// Every backend operation against float64 arithmetic, on odd sizes and padded strides.

#include <cmath>
#include <cstring>

#include "core/base/arithmetic.hpp"
#include "core/eigen/accuracy.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/transfers.hpp"
#include "cpu/cpu_backend.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {

inline constexpr std::array kTypes = {
    ElementType::uint8,   ElementType::uint16, ElementType::int32,   ElementType::float32,
    ElementType::float64, ElementType::int16,  ElementType::float16, ElementType::bfloat16};
inline constexpr double kGuard = 77;

inline Table lower(const Table& square, double above = 0) {
  return tabulate(square.rows(), square.rows(),
                  [&](Index i, Index j) { return j <= i ? square(i, j) : above; });
}

inline Table bytes(Index rows, Index cols, std::uint64_t seed) {
  const Table noise = gaussian(rows, cols, seed);
  return tabulate(rows, cols, [&](Index i, Index j) {
    return std::clamp(std::round(128 + 150 * noise(i, j)), 0.0, 255.0);
  });
}

/// The parameter is "mock", "gpu" or an instruction set of the CPU backend. A GPU has other kernels
/// for aligned matrices, so "aligned_mock" and "aligned_gpu" start each row on 16 bytes.
class Conformance : public OnTarget, public testing::WithParamInterface<Target> {
 protected:
  void SetUp() override {
    const bool cuda = GetParam().ends_with("mock") || GetParam().ends_with("gpu");
    is_aligned_ = GetParam().starts_with("aligned_");
    use(cuda ? GetParam().substr(GetParam().find('_') + 1) : "cpu");
    if (IsSkipped()) return;
    if (cuda) {
      ws_.emplace(guard_.emplace(context(), BackendKind::cuda).backend(), ContextOptions{});
      return;
    }
    std::string name = GetParam();
    std::ranges::replace(name, '_', '-');
    const cpu::Kernels& kernels = cpu::select_kernels(name);
    if (kernels.name != name) GTEST_SKIP() << "this processor has no " << name;
    ws_.emplace(host_.emplace(3, kernels, 118), ContextOptions{});
  }

  void TearDown() override {
    for (const auto& [buffer, inside] : buffers_) {
      const Table all = download(*ws_, buffer);
      const auto guard = [&, cols = inside](Index i, Index j) {
        return i == 0 || j < margin() || i + 1 == all.rows() || j >= margin() + cols ? kGuard
                                                                                     : all(i, j);
      };
      EXPECT_TRUE(std::memcmp(tabulate(all.rows(), all.cols(), guard).view().data, all.view().data,
                              all.rows() * all.cols() * sizeof(double)) == 0)
          << "something wrote outside its view";
    }
    buffers_.clear();
    ws_.reset();
    guard_.reset();
    OnTarget::TearDown();
  }

  /// A copy in the backend's memory, inside a frame of guard values.
  MutableView put(const Table& entries, ElementType type, bool by_columns = false) {
    const Table stored = by_columns ? transposed(entries) : entries;
    const Index width = round_up(margin() + stored.cols() + 1, margin());
    const Table framed = tabulate(stored.rows() + 2, width, [&](Index i, Index j) {
      j -= margin();
      return i > 0 && j >= 0 && i <= stored.rows() && j < stored.cols() ? stored(i - 1, j) : kGuard;
    });
    buffers_.emplace_back(upload(*ws_, Stored(framed, type), type), stored.cols());
    const MutableView view =
        buffers_.back().first.rows(1, stored.rows()).col_range(margin(), stored.cols());
    return by_columns ? view.transposed() : view;
  }

  /// Full of NaN, which no result may depend on.
  MutableView output(Index rows, Index cols, ElementType type, bool by_columns = false) {
    return put(tabulate(rows, cols, [](Index, Index) { return NAN; }), type, by_columns);
  }

  Table get(MatrixView view) { return download(*ws_, view); }
  double error(MatrixView found, const Table& expected) {
    return largest_difference(get(found).view(), expected.view());
  }
  Backend& backend() { return ws_->backend(); }
  Workspace& ws() { return *ws_; }

 private:
  [[nodiscard]] Index margin() const { return is_aligned_ ? 16 : 1; }

  bool is_aligned_ = false;
  std::optional<cpu::CpuBackend> host_;
  std::optional<BackendGuard> guard_;
  std::optional<Workspace> ws_;
  std::vector<std::pair<Buffer, Index>> buffers_;  // with the columns inside each frame
};

}  // namespace gpupca::test
