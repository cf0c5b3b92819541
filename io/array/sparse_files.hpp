#pragma once

#include <filesystem>
#include <optional>

#include "io/array/npz.hpp"
#include "io/array/stored_array.hpp"

/// The files that hold sparse matrices. Each reader gives data with `sparse` set.
namespace gpupca::io::detail {

/// From the three vectors of CSR or CSC, of any numeric types. Throws InputError if they are no
/// matrix.
SparseMatrix compressed_matrix(Compression compression, Index rows, Index cols, StoredArray values,
                               StoredArray indices, StoredArray offsets);

/// `oriented`, for a sparse matrix.
Data sparse_samples(SparseMatrix matrix, Habit habit, const Wanted& wanted,
                    const std::string& what);

/// As scipy.sparse.save_npz writes it.
bool is_scipy_sparse(const NpzReader& archive);
Data load_scipy_sparse(const NpzReader& archive, const Wanted& wanted);

Data load_matrix_market(std::string_view file, const Wanted& wanted);

/// The matrix.mtx of a folder that Cell Ranger wrote, or nothing.
std::optional<std::filesystem::path> cell_ranger_matrix(const std::filesystem::path& folder);
/// The cells of that matrix, with the names from the files beside it.
Data load_cell_ranger(const std::filesystem::path& matrix);

bool is_hdf5(std::string_view file);
/// AnnData's X, or the matrix that `variable` names. A dense one stays dense.
Data load_h5ad(const std::filesystem::path& path, const Wanted& wanted);

}  // namespace gpupca::io::detail
