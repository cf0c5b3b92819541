#include <cmath>

#include "core/base/arithmetic.hpp"
#include "gpupca/fit.hpp"
#include "io/image/image.hpp"

namespace gpupca::io {

Compression compress(const Context& context, const Picture& picture, Components components) {
  const ImageShape shape = picture.shape;
  Compression result{new_picture(shape, picture.pixels.type()), {}};
  double squares = 0;
  double lost = 0;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    const MatrixView original = channel_of(picture.pixels.view(), shape.channels, channel);
    const MutableView rebuilt =
        channel_of(result.picture.pixels.mutable_view(), shape.channels, channel);
    const Matrix packed(original, original.type);
    const Model model = fit(context, packed, {.components = components});
    store_rounded(model.reconstruct(packed), 1, rebuilt);
    const Index k = result.components.emplace_back(model.n_components());
    result.stored_share +=
        to_double(shape.width + k * (shape.width + shape.height)) / to_double(shape.size());
    for (Index y = 0; y < shape.height; ++y) {
      for (Index x = 0; x < shape.width; ++x) {
        squares += squared(original(y, x));
        lost += squared(original(y, x) - rebuilt(y, x));
      }
    }
  }
  const double white = picture.pixels.type() == ElementType::uint8 ? 255 : 65535;
  result.error = lost > 0 ? std::sqrt(lost / squares) : 0;
  result.psnr = 10 * std::log10(squared(white) * to_double(shape.size()) / lost);
  return result;
}

}  // namespace gpupca::io
