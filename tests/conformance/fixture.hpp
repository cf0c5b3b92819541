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

inline constexpr std::array kTypes = {ElementType::uint8, ElementType::uint16, ElementType::int32,
                                      ElementType::float32, ElementType::float64};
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

/// The parameter is "mock", "gpu" or an instruction set of the CPU backend.
class Conformance : public OnTarget, public testing::WithParamInterface<Target> {
 protected:
  void SetUp() override {
    const bool cuda = GetParam() == "mock" || GetParam() == "gpu";
    use(cuda ? GetParam() : "cpu");
    if (IsSkipped()) return;
    if (cuda) {
      ws_.emplace(guard_.emplace(context(), BackendKind::cuda).backend(), ContextOptions{});
      return;
    }
    const std::string name = GetParam() == "vnni" ? "avx512-vnni" : GetParam();
    const cpu::Kernels& kernels = cpu::select_kernels(name);
    if (kernels.name != name) GTEST_SKIP() << "this processor has no " << name;
    ws_.emplace(host_.emplace(3, kernels, 118), ContextOptions{});
  }

  void TearDown() override {
    for (const Buffer& buffer : buffers_) {
      const Table all = download(*ws_, buffer);
      const auto guard = [&](Index i, Index j) {
        return i == 0 || j == 0 || i + 1 == all.rows() || j + 1 == all.cols() ? kGuard : all(i, j);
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
    const Table framed = tabulate(stored.rows() + 2, stored.cols() + 2, [&](Index i, Index j) {
      return i > 0 && j > 0 && i <= stored.rows() && j <= stored.cols() ? stored(i - 1, j - 1)
                                                                        : kGuard;
    });
    const Buffer& buffer = buffers_.emplace_back(upload(*ws_, Stored(framed, type), type));
    const MutableView view = buffer.rows(1, stored.rows()).col_range(1, stored.cols());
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
  std::optional<cpu::CpuBackend> host_;
  std::optional<BackendGuard> guard_;
  std::optional<Workspace> ws_;
  std::vector<Buffer> buffers_;
};

}  // namespace gpupca::test
