#include <fmt/format.h>

#include <cstdio>

#include "bench/measurement.hpp"

namespace gpupca::bench {
namespace {

double number(const Json& object, const char* key) { return object.at(key).get<double>(); }
std::string words(const Json& object, const char* key) { return object.at(key).get<std::string>(); }

std::string ceilings_text(const Json& ceilings) {
  std::string text = fmt::format(
      "gemm {:.0f} GFLOP/s in float32, {:.0f} in float64, {:.0f} in bytes; memory {:.1f} GB/s",
      number(ceilings, "gemm_float32") / 1e9, number(ceilings, "gemm_float64") / 1e9,
      number(ceilings, "gemm_bytes") / 1e9, number(ceilings, "bandwidth") / 1e9);
  const double upload = number(ceilings, "upload");
  return upload > 0 ? fmt::format("{}; upload {:.1f} GB/s", text, upload / 1e9) : text;
}

void print_stages(const Json& stages) {
  for (const auto& item : stages.items()) {
    const Json& stage = item.value();
    fmt::print("      {:<36}{:>10.2f}", item.key(), 1e3 * number(stage, "seconds"));
    if (stage.contains("ceiling")) {
      fmt::print("   {:.0f}% of the {} ceiling",
                 100 * number(stage, "seconds_at_ceiling") / number(stage, "seconds"),
                 words(stage, "ceiling"));
    }
    fmt::print("\n");
  }
}

}  // namespace

void print_machine(const Json& machine) {
  const Json& cuda = machine.at("cuda");
  fmt::print("gpupca {} on {}, {:.1f} GiB\n", words(machine, "version"),
             words(machine, "processor"), number(machine, "memory_bytes") / 0x1p30);
  fmt::print("cpu   {}\n      {}\n", words(machine.at("cpu"), "detail"),
             ceilings_text(machine.at("cpu").at("ceilings")));
  if (!cuda.contains("ceilings"))
    return fmt::print("cuda  no GPU ({}), so only the CPU is timed\n", words(cuda, "detail"));
  fmt::print("cuda  {}\n      {}\n      a cold start takes {:.0f} ms, before the first fit\n",
             words(cuda, "detail"), ceilings_text(cuda.at("ceilings")),
             1e3 * number(cuda, "start_seconds"));
}

void print_heading() {
  fmt::print("\n  {:<16}{:<24}{:>10}{:>10}{:>10}{:>9}{:>10}\n", "backend", "solver", "ms",
             "first, ms", "speed-up", "error", "peak MiB");
}

void print_workload(const Json& workload, bool with_stages) {
  fmt::print("{}: {:.0f} x {:.0f} {}, k = {:.0f}\n", words(workload, "name"),
             number(workload, "n_samples"), number(workload, "n_features"), words(workload, "type"),
             number(workload, "n_components"));
  for (const Json& row : workload.at("results")) {
    const std::string asked = words(row, "asked");
    if (row.contains("failure")) {
      fmt::print("  {:<16}{:<24}{}\n", words(row, "backend"), asked, words(row, "failure"));
      continue;
    }
    const std::string solver = words(row, "solver");
    fmt::print("  {:<16}{:<24}{:>10.2f}{:>10.2f}{:>9.2f}x{:>9.0e}{:>10.1f}\n",
               words(row, "backend"),
               asked == solver ? solver : fmt::format("{} -> {}", asked, solver),
               1e3 * number(row, "seconds"), 1e3 * number(row, "first_seconds"),
               number(row, "speed_up"), number(row, "error"), number(row, "peak_bytes") / 0x1p20);
    if (with_stages) print_stages(row.at("stages"));
  }
  std::fflush(stdout);
}

}  // namespace gpupca::bench
