#pragma once

/// Marks the symbols that the shared libraries export; all others are hidden.
#define GPUPCA_API __attribute__((visibility("default")))
