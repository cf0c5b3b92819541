#include <dlfcn.h>

#include <filesystem>

#include "core/lease.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

#define GPUPCA_QUOTE(name) #name
#define GPUPCA_NAME_OF(macro) GPUPCA_QUOTE(macro)

namespace gpupca {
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

std::unique_ptr<Backend> load_cuda_backend() {
  const std::filesystem::path path = library_directory / "libgpupca_cuda.so";
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    throw BackendError(text("gpupca was built or installed without CUDA (no ", path.string(), ")"));
  }
  // Never closed: CUDA registers handlers that run at exit.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) throw BackendError(text("the CUDA module does not load: ", dlerror()));
  void* entry = dlsym(module, GPUPCA_NAME_OF(GPUPCA_BACKEND_ENTRY));
  if (entry == nullptr) {
    throw BackendError(text(path.string(), " belongs to another version of gpupca"));
  }
  return std::unique_ptr<Backend>(reinterpret_cast<CreateBackend>(entry)());
}

}  // namespace gpupca
