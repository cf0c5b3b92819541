#include "core/backend/cuda_loader.hpp"

#include <dlfcn.h>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"

#define GPUPCA_QUOTE(name) #name
#define GPUPCA_NAME_OF(macro) GPUPCA_QUOTE(macro)

namespace gpupca {
namespace {

void* open_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL); }

}  // namespace

int cuda_device_count() {
  void* driver = open_driver();
  if (driver == nullptr) return 0;
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto get_count = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int count = 0;
  return start(0) == 0 && get_count(&count) == 0 ? count : 0;
}

std::unique_ptr<Backend> detail::open_cuda_module(const std::filesystem::path& directory,
                                                  int device, void* stream) {
  const std::filesystem::path path = directory / "libgpupca_cuda.so";
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    throw BackendError(text("gpupca was built or installed without CUDA (no ", path.string(), ")"));
  }
  // The module brings in hundreds of megabytes of libraries, which only a driver makes worth it.
  if (open_driver() == nullptr) throw BackendError("no NVIDIA driver is installed");
  // Never closed: CUDA registers handlers that run at exit.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) throw BackendError(text("the CUDA module does not load: ", dlerror()));
  void* entry = dlsym(module, GPUPCA_NAME_OF(GPUPCA_BACKEND_ENTRY));
  if (entry == nullptr) {
    throw BackendError(text(path.string(), " belongs to another version of gpupca"));
  }
  return std::unique_ptr<Backend>(reinterpret_cast<CreateBackend>(entry)(device, stream));
}

}  // namespace gpupca
