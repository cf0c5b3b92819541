#pragma once

/* The version of these headers, for C and C++. The build reads it from here. */
#define GPUPCA_VERSION_MAJOR 0
#define GPUPCA_VERSION_MINOR 2
#define GPUPCA_VERSION_PATCH 0

/* For comparisons: 0.2.0 is 200, and 1.2.3 is 10203. */
#define GPUPCA_VERSION_NUMBER \
  (10000 * GPUPCA_VERSION_MAJOR + 100 * GPUPCA_VERSION_MINOR + GPUPCA_VERSION_PATCH)
