// Times the GPU backend's operations, each against its roofline: the longer of the times that its
// bytes take at the rate of cudaMemcpy and its operations at the rate of a large cuBLAS gemm.
// It then saves the machine's profile. With --rehearse, small ones run on the CPU.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "bench/device_data.hpp"
#include "core/backend/cuda_loader.hpp"
#include "core/linalg/scaling.hpp"
#include "core/runtime/backend_guard.hpp"
#include "gpupca/ceilings.hpp"

namespace gpupca {

// This program has the library's objects, and this in place of its search for the module.
std::unique_ptr<Backend> detail::load_cuda_backend(int device, void* stream) {
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  return open_cuda_module(program.parent_path() / "../lib", device, stream);
}

namespace bench {
namespace {

using enum ElementType;

double bytes_in(MatrixView view) { return to_double(view.rows * view.cols * size_of(view.type)); }

class KernelTimer {
 public:
  explicit KernelTimer(Workspace& ws)
      : ws_(ws), backend_(ws.backend()), n_(ws.on_host() ? 256 : 16384) {}

  void run() {
    std::printf("%s\n", backend_.description().c_str());
    measure_ceilings();
    std::printf("%-52s %9s %9s %8s\n", "operation", "ms", "roofline", "of it");
    time_passes();
    time_neighbors();
    time_products();
    time_transfers();
  }

 private:
  /// Random entries: bytes, or from -100 to 100. Zeros would multiply faster than data does.
  Buffer random(ElementType type, Index rows, Index cols) {
    Buffer entries = ws_.allocate(type == float64 ? float64 : float32, rows, cols);
    backend_.fill_random(Random(1), 100, entries);
    if (entries.view().type == type) return entries;
    backend_.convert({entries, terms(cols, -100, 1, float32)}, entries);
    return ws_.copy(entries, type);
  }

  Buffer terms(Index cols, double shift, double scale, ElementType type) {
    const Table table = centering_terms(std::vector(cols, shift), std::vector(cols, 0.0),
                                        std::vector(cols, scale), type);
    return upload(ws_, table.view(), type);
  }

  double seconds(const std::function<void()>& work) {
    std::chrono::duration<double> best(HUGE_VAL);
    for (int turn = 0; turn < 5; ++turn) {
      backend_.synchronize();
      const auto start = std::chrono::steady_clock::now();
      work();
      backend_.synchronize();
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count();
  }

  void row(const char* name, double least, const std::function<void()>& work) {
    const double found = seconds(work);
    std::printf("%-52s %9.3f %9.3f %7.0f%%\n", name, 1e3 * found, 1e3 * least, 100 * least / found);
  }

  void measure_ceilings() {
    const Index order = n_ / 2;
    const auto rate = [&](ElementType type) {
      const Buffer a = random(type, order, order);
      const Buffer out = ws_.zeros(type == uint8 ? int32 : type, order, order);
      return 2 * std::pow(to_double(order), 3) / seconds([&] {
               type == uint8 ? backend_.byte_gemm(a, a, out) : backend_.gemm(1, a, a, out, false);
             });
    };
    float32_rate_ = rate(float32);
    float64_rate_ = rate(float64);
    byte_rate_ = ws_.capabilities().exact_bytes() ? rate(uint8) : float32_rate_;
    const Buffer from = random(float32, n_, n_);
    const Buffer to = ws_.zeros(float32, n_, n_);
    bandwidth_ = 2 * bytes_in(from) / seconds([&] {
                   ws_.on_host() ? backend_.convert({from}, to)
                                 : copy_to_device(from.view().data, to.view().data, bytes_in(from));
                 });
    std::printf(
        "gemm: %.1f TFLOP/s in float32, %.1f in float64, %.0f Top/s for bytes; copy: %.0f GB/s\n",
        float32_rate_ / 1e12, float64_rate_ / 1e12, byte_rate_ / 1e12, bandwidth_ / 1e9);
  }

  void time_passes() {
    const Buffer bytes = random(uint8, 4 * n_, n_);
    const Buffer floats = random(float32, n_, n_);
    const Buffer other = ws_.zeros(float32, n_, n_);
    const Buffer doubles = ws_.zeros(float64, n_, n_);
    const Buffer sums = ws_.zeros(float64, 8, 4 * n_);
    const Buffer centering = terms(n_, 1, 1, float32);
    const double pass = bytes_in(floats) / bandwidth_;
    const auto moments = [&](const char* name, MatrixView in) {
      row(name, bytes_in(in) / bandwidth_, [&] {
        backend_.moments(in, sums.corner(1, in.cols), sums.rows(5, 3).col_range(0, in.cols));
      });
    };
    moments("moments, bytes", bytes);
    moments("moments, bytes, not aligned", bytes.view().col_range(1, n_ - 1));
    moments("moments, bytes by columns", bytes.view().transposed());
    moments("moments, float32", floats);
    moments("moments, float32 by columns", floats.view().transposed());
    moments("moments, float64", doubles);
    row("zero", pass, [&] { backend_.zero(other); });
    row("center, float32", 2 * pass, [&] { backend_.convert({floats, centering}, other); });
    row("center, bytes to float32", 1.25 * pass, [&] {
      backend_.convert({bytes.rows(0, n_), centering}, other);
    });
    row("transpose, float32", 2 * pass,
        [&] { backend_.convert({floats.view().transposed()}, other); });
    row("accumulate, float32 to float64", 5 * pass, [&] { backend_.accumulate(floats, doubles); });
    row("center a cross-product, float32", pass,
        [&] { backend_.center_cross_product(floats, sums.corner(5, n_), other); });
    if (!ws_.on_host()) row("mirror, float32", pass, [&] { backend_.mirror(other); });
  }

  void time_neighbors() {
    constexpr Index kLength = 16;
    const Buffer products = random(float32, n_, n_);
    const Buffer offsets = random(float64, 1, n_);
    const Buffer far = terms(kLength, -1e30, 1, float64);
    const Buffer keys = ws_.zeros(float64, n_, kLength);
    const Buffer indices = ws_.zeros(int32, n_, kLength);
    for (const bool by_columns : {false, true}) {
      row(by_columns ? "keep the 16 smallest, by columns" : "keep the 16 smallest",
          bytes_in(products) / bandwidth_, [&] {
            backend_.convert({keys, far}, keys);
            backend_.keep_smallest(by_columns ? products.view().transposed() : products.view(),
                                   offsets, 0, keys, indices);
          });
    }
  }

  void time_products() {
    const auto syrk = [&](const char* name, ElementType type, Index rows, Index cols, bool rounds) {
      const Buffer a = random(type, rows, cols);
      const Buffer out = ws_.zeros(rounds ? float64 : type == uint8 ? int32 : type, cols, cols);
      const Buffer scaling = terms(cols, 0, 30, float64);
      const double rate = rounds            ? byte_rate_ / 4
                          : type == uint8   ? byte_rate_
                          : type == float32 ? float32_rate_
                                            : float64_rate_;
      row(name, std::max(bytes_in(a) / bandwidth_, to_double(rows * cols * cols) / rate), [&] {
        backend_.zero(out);
        if (rounds) return backend_.rounded_syrk({a, scaling}, 1, out);
        type == uint8 ? backend_.byte_syrk(a, out) : backend_.syrk({a}, out);
      });
    };
    if (ws_.capabilities().exact_bytes()) {
      syrk("cross-product of order 16384, bytes", uint8, 4 * n_, n_, false);
      syrk("cross-product of order 1024, bytes", uint8, 7 * n_, n_ / 16, false);
      syrk("cross-product of order 256, bytes", uint8, 7 * n_, n_ / 64, false);
      syrk("cross-product of order 4096, rounded float32", float32, 4 * n_, n_ / 4, true);
      syrk("cross-product of order 1024, rounded float32", float32, 16 * n_, n_ / 16, true);
      syrk("cross-product of order 256, rounded float32", float32, 64 * n_, n_ / 64, true);
      time_scatter("32 vectors times A'A, bytes", uint8, byte_rate_ / 4);
    }
    syrk("cross-product of order 4096, float32", float32, 4 * n_, n_ / 4, false);
    syrk("cross-product of order 1024, float32", float32, 16 * n_, n_ / 16, false);
    syrk("cross-product of order 4096, float64", float64, 4 * n_, n_ / 4, false);
    syrk("cross-product of order 1024, float64", float64, 16 * n_, n_ / 16, false);
    syrk("cross-product of order 256, float64", float64, 16 * n_, n_ / 64, false);
    time_scatter("32 vectors times A'A, float32", float32, float32_rate_);
  }

  /// Its two products each read the data.
  void time_scatter(const char* name, ElementType type, double rate) {
    const Buffer a = random(type, 4 * n_, n_);
    const Buffer centering = terms(n_, 1, 1, float32);
    const Buffer vectors = random(float32, 32, n_);
    const Buffer out = ws_.zeros(float32, 32, n_);
    row(name, std::max(2 * bytes_in(a) / bandwidth_, to_double(4 * 32 * (4 * n_) * n_) / rate),
        [&] {
          backend_.apply_scatter({a, centering}, vectors, out);
        });
  }

  void time_transfers() {
    for (const auto& [rows, cols] : {std::pair(n_ / 8, Index{2000}), {n_, 2914}, {2 * n_, n_}}) {
      Matrix host(uint8, rows, cols);
      const Buffer device = random(uint8, rows, cols);
      const auto rate = [&, bytes = bytes_in(host)](const auto& work) {
        return bytes / seconds(work) / 1e9;
      };
      const double down = rate([&] { backend_.download(device, host.mutable_view()); });
      std::printf("%.0f MB of pageable memory: %.1f GB/s up, %.1f down\n", bytes_in(host) / 1e6,
                  rate([&] { backend_.upload(host, device); }), down);
    }
  }

  Workspace& ws_;
  Backend& backend_;
  Index n_;
  double float32_rate_ = 0;
  double float64_rate_ = 0;
  double byte_rate_ = 0;
  double bandwidth_ = 0;
};

}  // namespace
}  // namespace bench
}  // namespace gpupca

int main(int argc, char** argv) try {
  using namespace gpupca;
  if (argc < 2) throw InputError("usage: gpupca-time-kernels PROFILE.json [--rehearse]");
  const bool rehearses = argc > 2 && argv[2] == std::string_view("--rehearse");
  const Context context;
  const BackendGuard guard(context, rehearses ? BackendKind::cpu : BackendKind::cuda);
  Workspace ws(guard.backend(), {});
  bench::KernelTimer(ws).run();
  Profile profile = {{context.cpu_status().detail, measure_rates(context)}};
  if (!rehearses)
    profile[context.cuda_status().detail] =
        measure_rates(context.with({.backend = BackendKind::cuda}));
  std::ofstream(argv[1]) << std::setw(2) << nlohmann::json(profile) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
