#include "io/base/bytes.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/context.hpp"
#include "gpupca/error.hpp"

namespace gpupca::io::detail {
namespace {

void require_room(double bytes) {
  if (bytes <= to_double(machine_memory())) return;
  throw MemoryError(fmt::format("the data needs {} of memory, but the machine has {}",
                                bytes_text(bytes), bytes_text(to_double(machine_memory()))),
                    static_cast<Index>(std::min(bytes, 0x1p62)));
}

}  // namespace

void Bytes::drop(const char* begin, const char* end) const {
  constexpr Index kHugePage = Index{2} << 20;  // a fault may bring in this much around it
  const Index first = std::max<Index>(0, (begin - mapping.data()) / kHugePage - 1) * kHugePage;
  const Index last = std::min<Index>(std::ssize(mapping), end - mapping.data() + kHugePage);
  madvise(const_cast<char*>(mapping.data()) + first, last - first, MADV_DONTNEED);
}

Matrix new_matrix(ElementType type, Index rows, Index cols) {
  require_room(to_double(rows) * to_double(cols) * to_double(size_of(type)));
  return {type, rows, cols};
}

std::string_view bytes_of(MatrixView packed) {
  return {static_cast<const char*>(packed.data),
          static_cast<std::size_t>(packed.rows * packed.cols * size_of(packed.type))};
}

bool is_gzip(std::string_view file) { return file.starts_with("\x1f\x8b\x08"); }

bool inflate_stream(std::string_view& rest, const std::function<void(std::string_view)>& take) {
  z_stream stream{};
  inflateInit2(&stream, 32 + MAX_WBITS);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, inflateEnd);
  std::array<char, 1 << 16> piece;
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_in = unsigned_bytes(rest);
    stream.avail_in = std::min<std::size_t>(rest.size(), 1U << 30U);
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    rest.remove_prefix(stream.next_in - unsigned_bytes(rest));
    take({piece.data(), piece.size() - stream.avail_out});
  }
  if (status != Z_STREAM_END && status != Z_BUF_ERROR)
    throw FileError("its compressed data is damaged");
  return status == Z_STREAM_END;
}

Bytes gunzip(std::string_view file) {
  const auto whole = std::make_shared<std::string>();
  const auto append = [&](std::string_view piece) {
    require_room(2 * to_double(std::ssize(*whole)));  // a string that grows is there twice
    *whole += piece;
  };
  while (is_gzip(file)) {  // bgzip and cat write several members
    if (!inflate_stream(file, append)) throw FileError("its compressed data is truncated");
  }
  return {*whole, whole};
}

}  // namespace gpupca::io::detail
