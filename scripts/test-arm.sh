#!/usr/bin/env bash
# Cross-compiles libgpupca for 64-bit Arm into build-arm/, and runs its conformance and contract tests
# under qemu-user. That checks results; it says nothing about speed. It needs Debian, and root or sudo.
# Usage: scripts/test-arm.sh [GTEST_FILTER]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
require_packages cmake ninja-build pkgconf libeigen3-dev g++-aarch64-linux-gnu qemu-user

# Arm's libraries are unpacked, not installed, so the system's packages stay as they are.
root=$deps/arm64
if [[ ! -d $root/usr ]]; then
  mkdir -p "$root/lists/partial"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$root/lists"
    -o "Dir::Cache=$root" -o Debug::NoLocking=1)
  "${apt[@]}" update || true # one unreachable source need not matter; download says if it does
  (cd "$root" && "${apt[@]}" download libopenblas0-openmp libopenblas-openmp-dev libgfortran5 \
    libhwy1 libhwy-dev libgtest-dev)
  for file in "$root"/*.deb; do dpkg-deb -x "$file" "$root"; done
fi

libraries=$root/usr/lib/aarch64-linux-gnu
PKG_CONFIG_LIBDIR=$libraries/pkgconfig PKG_CONFIG_SYSROOT_DIR=$root \
  cmake -S "$project" -B "$project/build-arm" -G Ninja --log-level=WARNING \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CXX_FLAGS=-Wno-psabi -DCMAKE_PREFIX_PATH="$root/usr" \
  -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$libraries" \
  -DGPUPCA_IO=OFF -DGPUPCA_CUDA=OFF -DGPUPCA_TESTS=ON -DGPUPCA_UNITY_BY_FOLDER=OFF -DGPUPCA_WERROR=ON
cmake --build "$project/build-arm" --parallel "$(nproc)" --target gpupca-tests

# The emulated Neoverse N1 has the dot-product instructions. One shard runs on each core.
seq 0 $(($(nproc) - 1)) | xargs -P "$(nproc)" -I{} env OMP_WAIT_POLICY=passive \
  GTEST_TOTAL_SHARDS="$(nproc)" GTEST_SHARD_INDEX={} \
  qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu \
  -E LD_LIBRARY_PATH="$libraries:$libraries/openblas-openmp" \
  "$project/build-arm/bin/gpupca-tests" --gtest_brief=1 \
  --gtest_filter="${1:-*Conformance*/neon*:IntegerKernels.*:*Accuracy.*/cpu-*Tall*}"
