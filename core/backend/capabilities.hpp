#pragma once

#include <optional>
#include <vector>

#include "core/backend/fitted.hpp"
#include "gpupca/report.hpp"

namespace gpupca::detail {

enum class Operation {
  cross_product,  ///< A' A, as a matrix
  two_gemms,      ///< (V A') A, from converted panels of A
  fused,          ///< the same from the data as it is stored: Backend::apply_scatter
  sparse_pairs,   ///< A' A on the host, from the pairs of stored entries in each row of sparse data
};

/// One way in which a backend multiplies the data. The planner takes the fastest that applies, and
/// the error model reads its roundoff.
struct ProductKind {
  Operation operation = Operation::cross_product;
  Arithmetic arithmetic = Arithmetic::floating_point;
  /// The type that is multiplied. A fused product needs data that is stored in it, an exact one
  /// data on a grid that it can count, and the others convert any data to it.
  ElementType input = ElementType::float64;
  ElementType accumulator = ElementType::float64;
  double roundoff = 0;  ///< the relative error of one term
  double rate = 0;      ///< operations per second
  double passes = 1;    ///< how many times a fused product moves the data's bytes through memory

  [[nodiscard]] bool is_exact() const { return arithmetic == Arithmetic::exact_integer; }
  /// Whether it is Backend::byte_syrk.
  [[nodiscard]] bool takes_bytes() const { return is_exact() && input == ElementType::uint8; }
  /// Whether it is Backend::rounded_syrk.
  [[nodiscard]] bool takes_16_bits() const {
    return operation == Operation::cross_product && input == ElementType::uint16;
  }
  [[nodiscard]] bool rounds_data() const { return arithmetic == Arithmetic::rounded_data; }
  [[nodiscard]] bool rounds_vectors() const { return arithmetic == Arithmetic::rounded_vectors; }

  static ProductKind floating_point(Operation operation, ElementType type, double rate = 0) {
    return {operation, Arithmetic::floating_point, type, type, epsilon_of(type), rate};
  }
  /// Backend::rounded_syrk, of data that is on a grid or is rounded to one.
  static ProductKind in_16_bits(Arithmetic arithmetic, double rate) {
    return {Operation::cross_product, arithmetic, ElementType::uint16,
            ElementType::float64,     0,          rate};
  }
  /// Backend::byte_syrk and byte_gemm.
  static ProductKind exact_bytes(double rate) {
    return {Operation::cross_product,
            Arithmetic::exact_integer,
            ElementType::uint8,
            ElementType::int32,
            0,
            rate};
  }
};

/// What a backend offers, as opposed to how fast it is.
struct Capabilities {
  /// Lists the products that every backend has through gemm and syrk, after its `own`.
  Capabilities(const CostModel& costs, std::vector<ProductKind> own, bool centers)
      : products(std::move(own)), centers_in_products(centers) {
    for (const ElementType type : {ElementType::float32, ElementType::float64}) {
      const double gemm = costs.gemm_in(type);
      products.push_back(ProductKind::floating_point(Operation::cross_product, type,
                                                     fitted::kSyrkEfficiency * gemm));
      products.push_back(ProductKind::floating_point(
          Operation::two_gemms, type, fitted::kTwoGemmsEfficiency * costs.thin * gemm));
    }
  }

  /// The exact cross-product of bytes, if there is one.
  [[nodiscard]] std::optional<ProductKind> exact_bytes() const {
    const auto found = std::ranges::find_if(products, &ProductKind::takes_bytes);
    return found == products.end() ? std::nullopt : std::optional(*found);
  }

  std::vector<ProductKind> products;
  bool centers_in_products;  ///< syrk and centered_gemm take any Centered matrix
};

}  // namespace gpupca::detail
