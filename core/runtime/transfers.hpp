#pragma once

#include "core/runtime/workspace.hpp"
#include "gpupca/matrix.hpp"

/// Copies between the caller's memory, the backend's memory and other ranks. A view called
/// `callers` may be on the host or the device and have any strides.
namespace gpupca::detail {

/// A caller's matrix where the backend can read it: the matrix itself, or a copy on the device.
struct Resident {
  Buffer copy;
  MatrixView view;
  MutableView writable;  ///< the copy, if there is one
};

/// An uninitialized copy with the type, shape and layout (by rows or by columns) of `like`.
Resident allocate_like(Workspace& ws, MatrixView like);
Resident make_resident(Workspace& ws, MatrixView callers);
/// Backend::convert, for raw data that may still be on the host.
void convert(Workspace& ws, const Centered& in, MutableView out);

/// These cast to the destination's type, which must be a floating-point one if it differs.
void copy_in(Workspace& ws, MatrixView callers, MutableView out);
void copy_out(Workspace& ws, MatrixView in, MutableView callers);
Buffer upload(Workspace& ws, MatrixView callers, ElementType type);
/// `in` may be on the host already.
Table download(Workspace& ws, MatrixView in);
void download(Workspace& ws, MatrixView in, MutableView host);

/// All-reduce: sums a floating-point matrix over the ranks, or its lower triangle if `symmetric`.
void sum_over_ranks(Workspace& ws, MutableView matrix, bool symmetric = false);
/// Gives every rank a copy of the matrix that `root` passes.
Buffer broadcast_matrix(Workspace& ws, MatrixView matrix, int root = 0);

}  // namespace gpupca::detail
