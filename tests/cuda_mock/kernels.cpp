// The backend's device code, compiled for Thrust's host system.
#include "cuda/device_code.cu"  // NOLINT(bugprone-suspicious-include)
