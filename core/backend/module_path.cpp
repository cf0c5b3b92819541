#include <dlfcn.h>

#include "core/backend/cuda_loader.hpp"

namespace gpupca::detail {
namespace {

std::filesystem::path own_directory() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&own_directory), &info) == 0) return {};
  std::error_code ignored;
  return std::filesystem::absolute(info.dli_fname, ignored).parent_path();
}

/// Found at load time: the loader's path may be relative, and the program may change directory.
const std::filesystem::path library_directory = own_directory();

}  // namespace

std::unique_ptr<Backend> load_cuda_backend(int device, void* stream) {
  return open_cuda_module(library_directory, device, stream);
}

}  // namespace gpupca::detail
