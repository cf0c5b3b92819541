// libFuzzer's target: the parsers that this project wrote. The first byte chooses one and its
// options.

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "gpupca/error.hpp"
#include "io/array/mat.hpp"
#include "io/array/matrix_market.hpp"
#include "io/array/npy.hpp"
#include "io/array/vectors.hpp"
#include "io/image/image.hpp"
#include "io/table/csv.hpp"

// The readers ask a context only for its threads, so the fuzzer does without the backends.
gpupca::Context::Context(ContextOptions options) : options_(std::move(options)) {}
int gpupca::Context::threads() const { return 1; }

namespace gpupca::io {
namespace {

Data parse(unsigned choice, const Bytes& file) {
  Wanted wanted{.options = {}, .context = {.threads = 1}};
  if ((choice & 8U) != 0) wanted.options.header = (choice & 16U) != 0;
  if ((choice & 32U) != 0) wanted.options.samples = Axis::columns;
  const Habit habit = (choice & 64U) != 0 ? Habit::matlab : Habit::numpy;
  switch (choice % 8) {
    case 0: return samples_of(parse_npy(file), habit, wanted, "");
    case 1: return is_idx(file.view) ? samples_of(parse_idx(file), habit, wanted, "") : Data();
    case 2:
      return parse_vecs(file, habit == Habit::numpy ? ElementType::float32 : ElementType::uint8);
    case 3:
      return file.view.size() > 2
                 ? data_of(preprocess({decode_pnm(file.view)}, {.resize = Size{3, 2}}).pixels)
                 : Data();
    case 4:
      is_matrix_market(file.view) ? static_cast<void>(parse_matrix_market(file.view))
                                  : require_complete_mat(file.view);
      return {};
    default: return oriented(parse_csv(file.view, wanted), habit, wanted, "");
  }
}

}  // namespace
}  // namespace gpupca::io

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  if (size == 0) return 0;
  const auto file =
      std::make_shared<std::vector<char>>(bytes + 1, bytes + size);  // aligned, as a file is
  const gpupca::io::Data data = gpupca::io::parse(bytes[0], {{file->data(), file->size()}, file});
  const bool table = bytes[0] % 8 > 4;
  for (gpupca::Index i = 0; i < data.view.rows && !data.view.empty(); ++i) {
    for (gpupca::Index j = 0; j < data.view.cols; ++j) {
      if (!std::isfinite(data.view(i, j)) && table) std::abort();
    }
  }
  return 0;
} catch (const gpupca::InputError&) {
  return 0;
}
