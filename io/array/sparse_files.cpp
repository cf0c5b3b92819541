#include "io/array/sparse_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "io/array/matrix_market.hpp"
#include "io/base/text_file.hpp"

namespace gpupca::io {
namespace {

/// An array's entries, as one column.
Data column_of(StoredArray array) {
  array.shape = {std::ssize(array.bytes.view) / array.item_size, 1};
  return matrix_of(array);
}

Data integers_of(StoredArray array) {
  if (array.kind != 'i' && array.kind != 'u')
    throw FileError("a sparse matrix's indices must be integers");
  return column_of(std::move(array));
}

/// Sizes and indices beyond this are refused anyway.
Index index_at(const Data& integers, Index i) {
  return static_cast<Index>(std::clamp(integers.view(i, 0), -0x1p53, 0x1p53));
}

SparseMatrix matrix_of_coordinates(const Coordinates& list) {
  return {Compression::rows, ElementType::float64, list.rows, list.cols,
          [&](const SparseMatrix::Add& add) {
            for (const auto& [row, col, value] : list.entries) add(row, col, value);
          }};
}

Bytes read_unzipped(const std::filesystem::path& path) {
  Bytes file = read_file(path);
  return is_gzip(file.view) ? gunzip(file.view) : file;
}

/// The tab-separated fields of each line of the file `stem`.tsv or `stem`.tsv.gz; none if there is
/// no such file.
std::vector<std::vector<std::string>> read_fields(const std::string& stem, Index expected) {
  const std::string path = stem + (std::filesystem::exists(stem + ".tsv") ? ".tsv" : ".tsv.gz");
  if (!std::filesystem::exists(path)) return {};
  return reading(path, [&] {
    const Bytes file = read_unzipped(path);
    std::istringstream lines{std::string(decode_text(file.view, "", "").utf8.view)};
    std::vector<std::vector<std::string>> rows;
    for (std::string line; std::getline(lines, line);) {
      if (line.ends_with('\r')) line.pop_back();
      if (line.empty()) continue;
      std::istringstream fields(line);
      rows.emplace_back();
      for (std::string field; std::getline(fields, field, '\t');) rows.back().push_back(field);
    }
    if (std::ssize(rows) != expected)
      throw FileError(
          fmt::format("it has {} lines, but the matrix calls for {}", rows.size(), expected));
    return rows;
  });
}

}  // namespace

Data data_of(SparseMatrix matrix) {
  const SparseView given = matrix.view();
  if (given.compression != Compression::rows) matrix = {given, Compression::rows, given.type};
  const auto owner = std::make_shared<const SparseMatrix>(std::move(matrix));
  RowSource rows = source_of(*owner);
  rows.read = [owner, read = rows.read](Index first, MutableView buffer) {
    return read(first, buffer);
  };
  Data data = data_of(std::move(rows));
  data.owner = owner;
  data.sparse = owner->view();
  return data;
}

SparseMatrix detail::compressed_matrix(Compression compression, Index rows, Index cols,
                                       StoredArray values, StoredArray indices,
                                       StoredArray offsets) {
  const Data entries = column_of(std::move(values));
  const Data places = integers_of(std::move(indices));
  const Data starts = integers_of(std::move(offsets));
  const bool by_rows = compression == Compression::rows;
  const Index lines = by_rows ? rows : cols;
  bool is_sound = lines >= 0 && starts.view.rows == lines + 1 && index_at(starts, 0) >= 0 &&
                  index_at(starts, lines) <= std::min(entries.view.rows, places.view.rows);
  for (Index line = 0; is_sound && line < lines; ++line)
    is_sound = index_at(starts, line) <= index_at(starts, line + 1);
  if (!is_sound)
    throw FileError("the sparse matrix's offsets (indptr) do not match its shape and its entries");
  return {compression, result_type_of(entries.view.type), rows, cols,
          [&](const SparseMatrix::Add& add) {
            for (Index line = 0; line < lines; ++line) {
              for (Index at = index_at(starts, line), end = index_at(starts, line + 1); at < end;
                   ++at) {
                const Index index = index_at(places, at);
                add(by_rows ? line : index, by_rows ? index : line, entries.view(at, 0));
              }
            }
          }};
}

Data detail::sparse_samples(SparseMatrix matrix, Habit habit, const Wanted& wanted,
                            const std::string& what) {
  const SparseView stored = matrix.view();
  Data data;
  data.view = {nullptr, stored.type, stored.rows, stored.cols, stored.cols, 1};
  data = oriented(std::move(data), habit, wanted, what);
  if (data.schema.samples == Axis::columns)
    matrix = {stored.transposed(), Compression::rows, stored.type};
  Data sparse = data_of(std::move(matrix));
  sparse.schema = std::move(data.schema);
  sparse.notes = std::move(data.notes);
  return sparse;
}

bool detail::is_scipy_sparse(const NpzReader& archive) {
  return archive.contains("format") && archive.contains("shape") && archive.contains("data");
}

Data detail::load_scipy_sparse(const NpzReader& archive, const Wanted& wanted) {
  const std::vector<std::string> formats = texts_of(archive.read("format"));
  const std::string format = formats.size() == 1 ? formats[0] : "";
  const Data shape = integers_of(archive.read("shape"));
  if (shape.view.rows != 2)
    throw FileError(fmt::format("it has {} dimension(s), but a matrix needs 2", shape.view.rows));
  const Index rows = index_at(shape, 0);
  const Index cols = index_at(shape, 1);
  const auto samples = [&](SparseMatrix matrix) {
    return sparse_samples(std::move(matrix), Habit::numpy, wanted, "the sparse matrix");
  };
  if (format == "csr" || format == "csc") {
    return samples(compressed_matrix(format == "csr" ? Compression::rows : Compression::columns,
                                     rows, cols, archive.read("data"), archive.read("indices"),
                                     archive.read("indptr")));
  }
  if (format != "coo")
    throw FileError(fmt::format("it holds a sparse matrix in the format {}; save its .tocsr()",
                                excerpt(format)));
  const Data values = column_of(archive.read("data"));
  const Index count = values.view.rows;
  // Newer versions of SciPy may write the rows and then the columns as one array.
  const bool is_joined = archive.contains("coords");
  const Data down = integers_of(archive.read(is_joined ? "coords" : "row"));
  const Data across = is_joined ? down : integers_of(archive.read("col"));
  const Index skipped = is_joined ? count : 0;
  if (down.view.rows != skipped + count || across.view.rows != skipped + count)
    throw FileError("the sparse matrix does not have a row and a column for each value");
  return samples({Compression::rows, result_type_of(values.view.type), rows, cols,
                  [&](const SparseMatrix::Add& add) {
                    for (Index at = 0; at < count; ++at)
                      add(index_at(down, at), index_at(across, skipped + at), values.view(at, 0));
                  }});
}

Data detail::load_matrix_market(std::string_view file, const Wanted& wanted) {
  return sparse_samples(matrix_of_coordinates(parse_matrix_market(file)), Habit::numpy, wanted,
                        "the sparse matrix");
}

std::optional<std::filesystem::path> detail::cell_ranger_matrix(
    const std::filesystem::path& folder) {
  for (const char* name : {"matrix.mtx", "matrix.mtx.gz"}) {
    if (std::error_code ignored; std::filesystem::exists(folder / name, ignored))
      return folder / name;
  }
  return std::nullopt;
}

// A line of features.tsv has an identifier, a symbol and a kind; one of the older genes.tsv has no
// kind.
Data detail::load_cell_ranger(const std::filesystem::path& matrix) {
  constexpr std::string_view kGenes = "Gene Expression";
  Coordinates list =
      reading(matrix, [&] { return parse_matrix_market(read_unzipped(matrix).view); });
  const std::string folder = (matrix.parent_path() / "").string();
  auto features = read_fields(folder + "features", list.rows);
  if (features.empty()) features = read_fields(folder + "genes", list.rows);
  const auto barcodes = read_fields(folder + "barcodes", list.cols);
  if (features.empty() || barcodes.empty()) {
    throw FileError(fmt::format(
        "{}: it has no barcodes.tsv, or no features.tsv or genes.tsv; to read the matrix "
        "alone, name {}",
        matrix.parent_path().string(), matrix.string()));
  }
  const auto is_gene = [&](const std::vector<std::string>& fields) {
    return fields.size() > 2 && fields[2] == kGenes;
  };
  const bool has_genes = std::ranges::any_of(features, is_gene);
  std::vector<std::string> names;
  std::vector<Index> place;  // among the features that are kept, or -1
  for (const std::vector<std::string>& fields : features) {
    place.push_back(has_genes && !is_gene(fields) ? -1 : std::ssize(names));
    if (place.back() >= 0) names.push_back(fields[fields.size() > 1 ? 1 : 0]);
  }
  std::erase_if(list.entries,
                [&](const Coordinates::Entry& entry) { return place[entry.row] < 0; });
  for (Coordinates::Entry& entry : list.entries) entry = {entry.col, place[entry.row], entry.value};
  list.rows = std::exchange(list.cols, std::ssize(names));

  Data data = data_of(matrix_of_coordinates(list));
  data.notes.push_back(
      fmt::format("Cell Ranger's matrix has {} cells of {} features", list.rows, list.cols));
  if (names.size() < features.size())
    data.notes.push_back(fmt::format("left out {} feature(s) that are not {}",
                                     features.size() - names.size(), kGenes));
  data.schema.feature_names = std::move(names);
  for (const std::vector<std::string>& fields : barcodes) data.names.push_back(fields[0]);
  return data;
}

}  // namespace gpupca::io
