#pragma once

#include <filesystem>
#include <memory>

#include "core/backend/backend.hpp"

namespace gpupca::detail {

/// Opens libgpupca_cuda.so in `directory`. Throws BackendError with the reason if that fails.
std::unique_ptr<Backend> open_cuda_module(const std::filesystem::path& directory, int device,
                                          void* stream);

/// The same for the module that lies beside this library.
std::unique_ptr<Backend> load_cuda_backend(int device, void* stream);

}  // namespace gpupca::detail
