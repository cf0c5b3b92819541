// Stands in for libcuda.so.1 as far as libgpupca itself calls it: there is one GPU.

#include "gpupca/export.hpp"

extern "C" GPUPCA_API int cuInit(unsigned /*flags*/) { return 0; }

extern "C" GPUPCA_API int cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}
