// The backend's device code, compiled for the host.
#include "cuda/device_code.cu"  // NOLINT(bugprone-suspicious-include)
