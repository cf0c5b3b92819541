#include "io/array/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <array>

namespace gpupca::io::detail {
namespace {

constexpr Index kReadBytes = Index{1} << 20;  // one read cannot inflate 4 GiB or more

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

bool is_zip(std::string_view file) {
  return file.starts_with("PK\x03\x04") || file.starts_with("PK\x05\x06");
}

NpzReader::NpzReader(std::string_view file)
    : archive_(open_in_memory(file), zip_discard), file_size_(file.size()) {}

bool NpzReader::contains(const std::string& name) const {
  return zip_name_locate(archive_.get(), (name + ".npy").c_str(), 0) >= 0;
}

std::vector<std::string> NpzReader::names() const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* name = zip_get_name(archive_.get(), i, 0);
    const std::string_view entry = name == nullptr ? "" : name;
    if (entry.ends_with(".npy")) names.emplace_back(entry.substr(0, entry.size() - 4));
  }
  return names;
}

Bytes NpzReader::read_start(const std::string& name, std::uint64_t most) const {
  zip_stat_t status{};
  if (zip_stat(archive_.get(), (name + ".npy").c_str(), 0, &status) != 0) {
    throw FileError("the archive has no such array");
  }
  if (status.size / (status.comp_method == ZIP_CM_STORE ? 1 : kMaxDeflateRatio) > file_size_) {
    throw FileError("it claims more bytes than the archive can hold");
  }
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
      zip_fopen_index(archive_.get(), status.index, 0), zip_fclose);
  if (!entry) throw FileError(zip_strerror(archive_.get()));
  const auto size = static_cast<Index>(std::min<std::uint64_t>(status.size, most));
  Matrix memory = new_matrix(ElementType::uint8, 1, size);
  bool is_whole = true;
  for (Index done = 0; is_whole && done < size; done += kReadBytes) {
    const Index count = std::min(kReadBytes, size - done);
    is_whole =
        zip_fread(entry.get(), memory.mutable_view().at<std::uint8_t>(0, done), count) == count;
  }
  char beyond = 0;  // reading past the end makes libzip test the checksum
  if (!is_whole || (status.size <= most && zip_fread(entry.get(), &beyond, 1) != 0)) {
    throw FileError(fmt::format("it is damaged ({})", zip_file_strerror(entry.get())));
  }
  return stored_array_of(data_of(std::move(memory))).bytes;
}

StoredArray NpzReader::read(const std::string& name) const {
  return reading(name, [&] { return parse_npy(read_start(name, UINT64_MAX)); });
}

std::vector<Variable> NpzReader::variables() const {
  std::vector<Variable> list;
  for (const std::string& name : names()) {
    Variable& variable =
        list.emplace_back(Variable{name, {}, {}, [this, name] { return read(name); }});
    try {
      Bytes start = read_start(name, kMaxNpyHeaderBytes);
      const StoredArray header = parse_npy_header(start.view);
      variable.shape = header.shape;
      if (header.holds_text()) variable.obstacle = kTextObstacle;
    } catch (const FileError& error) {
      variable.obstacle = error.what();
    }
  }
  return list;
}

// In memory first: given a name, libzip would write to a temporary file of its own.
void write_npz(const std::vector<NpzEntry>& entries,
               const std::function<void(std::string_view)>& write) {
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  Archive archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  bool written = archive != nullptr;
  if (written) zip_source_keep(memory.get());
  for (const NpzEntry& entry : entries) written = written && add(archive.get(), entry);
  if (!written || zip_close(archive.get()) != 0) {
    throw Error(fmt::format("cannot make the archive: {}",
                            archive ? zip_strerror(archive.get()) : "it does not open"));
  }
  static_cast<void>(archive.release());  // zip_close has freed it
  std::string piece(std::size_t{1} << 18U, '\0');
  zip_int64_t count = zip_source_open(memory.get());
  while (count >= 0 && (count = zip_source_read(memory.get(), piece.data(), piece.size())) > 0)
    write({piece.data(), static_cast<std::size_t>(count)});
  if (count < 0) throw Error("cannot make the archive: it does not read back");
}

void write_npz(const std::filesystem::path& path, const std::vector<NpzEntry>& entries) {
  NewFile file(path);
  write_npz(entries, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace gpupca::io::detail
