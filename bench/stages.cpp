#include <algorithm>

#include "bench/measurement.hpp"
#include "core/base/arithmetic.hpp"

namespace gpupca::bench {
namespace {

/// The work that a stage cannot do without, and the ceiling for it.
struct Floor {
  double amount = 0;
  double rate = 0;
  const char* ceiling = "";

  [[nodiscard]] double seconds() const { return rate > 0 ? amount / rate : 0; }
};

Floor floor_of(const std::string& stage, const Ceilings& ceilings, const Model& model,
               MatrixView data) {
  const Report& report = model.report();
  const double entries = to_double(data.rows) * to_double(data.cols);
  const double bytes = entries * to_double(size_of(data.type));
  const double order =
      to_double(report.solver == Solver::gram         ? data.rows
                : report.solver == Solver::covariance ? data.cols
                                                      : std::min(data.rows, data.cols));
  const auto gemm = [&](double operations, bool single) {
    return single ? Floor{operations, ceilings.gemm_float32, "float32 gemm"}
                  : Floor{operations, ceilings.gemm_float64, "float64 gemm"};
  };
  const bool single = report.precision == ElementType::float32;
  const Floor product = report.attempts.back().arithmetic != Arithmetic::floating_point
                            ? Floor{entries * order, ceilings.gemm_bytes, "8-bit gemm"}
                            : gemm(entries * order, single);
  const Floor reading = stage.starts_with("transfer")
                            ? Floor{bytes, ceilings.upload, "upload"}
                            : Floor{bytes, ceilings.bandwidth, "bandwidth"};
  if (stage.ends_with("product") && stage != "product")
    return reading.seconds() > product.seconds() ? reading : product;
  if (stage == "transfer" || stage == "centering") return reading;
  if (stage == "product") return product;
  if (stage == "qr") return gemm(2 * entries * order, false);
  if (stage == "back-projection") return gemm(2 * entries * to_double(report.rank), single);
  if (stage != "eigensolve") return {};
  if (report.products == 0) return gemm(4 * order * order * order, false);
  if (report.solver == Solver::gram || report.solver == Solver::covariance)
    return gemm(2 * order * order * to_double(report.products), single);
  // Bytes meet vectors of 16 bits, at half the rate of two bytes.
  if (report.attempts.back().arithmetic == Arithmetic::rounded_vectors)
    return {8 * entries * to_double(report.products), ceilings.gemm_bytes, "8-bit gemm"};
  return gemm(4 * entries * to_double(report.products), single);
}

}  // namespace

Json stages_beside(const Ceilings& ceilings, const Model& model, MatrixView data) {
  Json stages = Json::object();
  for (const auto& [name, seconds] : model.report().stages) {
    stages[name] = {{"seconds", seconds}};
    if (const Floor floor = floor_of(name, ceilings, model, data); floor.seconds() > 0)
      stages[name].update({{"ceiling", floor.ceiling}, {"seconds_at_ceiling", floor.seconds()}});
  }
  return stages;
}

}  // namespace gpupca::bench
