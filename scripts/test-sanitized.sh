#!/usr/bin/env bash
# Runs the C++ tests and the command's under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: scripts/test-sanitized.sh [CMAKE_OPTION...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
cd "$project"

require_packages "${build_packages[@]}" "${test_packages[@]}"
require_python tests/requirements.txt
cmake -S . -B build-sanitize -G Ninja -DGPUPCA_SANITIZE=ON -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1" -DCMAKE_CUDA_ARCHITECTURES=90-virtual --log-level=WARNING "$@"
cmake --build build-sanitize --parallel "$(nproc)"

# The largest inputs and the benchmark are left out, for their time.
export OMP_WAIT_POLICY=passive
build-sanitize/bin/gpupca-tests --gtest_brief=1 --gtest_filter='-Large*:*Tall*:*/*gpu:*Accuracy.*/mock'
# Fontconfig holds its settings by offsets, which LeakSanitizer cannot follow.
echo leak:libfontconfig >build-sanitize/leaks.txt
export LSAN_OPTIONS=suppressions=$project/build-sanitize/leaks.txt:print_suppressions=0
GPUPCA_BUILD_DIR=build-sanitize python -m pytest -q tests/command -k "not wide_table and not bench"
