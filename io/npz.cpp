#include "io/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <array>

namespace gpupca::io {
namespace {

constexpr std::uint64_t kMaxDeflateRatio = 1032;

using Archive = std::unique_ptr<zip, void (*)(zip*)>;

zip* open_in_memory(std::string_view file) {
  zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, nullptr);
  zip* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive != nullptr) return archive;
  zip_source_free(source);
  throw FileError("the archive is truncated or damaged");
}

zip_buffer_fragment_t fragment(std::string_view bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

bool add(zip* archive, const NpzEntry& entry) {
  const std::array parts = {fragment(entry.header), fragment(entry.bytes)};
  zip_source_t* source =
      zip_source_buffer_fragment(archive, parts.data(), entry.bytes.empty() ? 1 : 2, 0);
  const zip_int64_t index = zip_file_add(archive, (entry.name + ".npy").c_str(), source, 0);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0;
}

}  // namespace

bool is_zip(std::string_view file) { return file.starts_with("PK"); }

NpzReader::NpzReader(std::string_view file)
    : archive_(open_in_memory(file), zip_discard), file_size_(file.size()) {}

bool NpzReader::contains(const std::string& name) const {
  return zip_name_locate(archive_.get(), (name + ".npy").c_str(), 0) >= 0;
}

StoredArray NpzReader::read(const std::string& name) const {
  zip_stat_t status{};
  if (zip_stat(archive_.get(), (name + ".npy").c_str(), 0, &status) != 0) {
    throw FileError(fmt::format("it has no array '{}'", name));
  }
  return reading(name, [&] {
    if (status.size / (status.comp_method == ZIP_CM_STORE ? 1 : kMaxDeflateRatio) > file_size_) {
      throw FileError("it claims more bytes than the archive can hold");
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
        zip_fopen_index(archive_.get(), status.index, 0), zip_fclose);
    if (!entry) throw FileError(zip_strerror(archive_.get()));
    // One byte more than there is: reading to the end makes libzip test the checksum.
    const auto size = static_cast<Index>(status.size);
    const auto memory = std::make_shared<Matrix>(ElementType::uint8, 1, size + 1);
    char* bytes = static_cast<char*>(memory->mutable_view().data);
    if (zip_fread(entry.get(), bytes, size + 1) != size ||
        zip_fread(entry.get(), bytes + size, 1) != 0) {
      throw FileError(fmt::format("it is damaged ({})", zip_file_strerror(entry.get())));
    }
    return parse_npy({bytes, status.size}, memory);
  });
}

void write_npz(const std::filesystem::path& path, const std::vector<NpzEntry>& entries) {
  NewFile file(path);
  Archive archive(zip_open(file.temporary().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                  zip_discard);
  bool written = archive != nullptr;
  for (const NpzEntry& entry : entries) written = written && add(archive.get(), entry);
  if (!written || zip_close(archive.get()) != 0) {
    throw Error(fmt::format("cannot write {}: {}", path.string(),
                            archive ? zip_strerror(archive.get()) : "it does not open"));
  }
  static_cast<void>(archive.release());  // zip_close has freed it
  file.commit();
}

}  // namespace gpupca::io
