#!/usr/bin/env bash
# Packs the tests and the benchmark for an offline x86-64 host that has a driver and CUDA.
# Usage: scripts/bundle.sh [OUTPUT.tar.xz]    With GPUPCA_DATA_DIR set, it takes lfw60.npy along.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
output=$(realpath -m "${1:-$project/build/gpupca-gpu-check.tar.xz}")

require_packages "${build_packages[@]}" libgtest-dev xz-utils
"$project/scripts/build.sh" -DGPUPCA_CUDA=ON -DGPUPCA_TESTS=ON >&2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/gpupca-gpu-check
mkdir -p "$bundle"/{bin,lib,bench,data}
cp "$project"/build/bin/gpupca-{tests,time-fit,time-kernels} "$bundle/bin"
cp "$project/build/lib/libgpupca_cuda.so" "$bundle/lib"
cp "$project"/bench/{compare_gpu.py,compare_tensors.py,harness.py,peers.py,workloads.txt} "$bundle/bench"
cp "$project/scripts/gpu-check.sh" "$bundle/run"
if [[ -f ${GPUPCA_DATA_DIR:-}/lfw60.npy ]]; then cp "$GPUPCA_DATA_DIR/lfw60.npy" "$bundle/data"; fi
linked=("$project"/build/bin/gpupca-{tests,time-fit,time-kernels} "$bundle/lib/libgpupca_cuda.so")
# The Python package goes along if the build has it. It serves only the same version of Python.
if compgen -G "$project/build/python/gpupca/_native.*" >/dev/null; then
  mkdir "$bundle/python"
  cp -rL "$project/build/python/gpupca" "$bundle/python"
  linked+=("$project"/build/python/gpupca/_native.*)
fi

# The host brings the C library and NVIDIA's.
ldd "${linked[@]}" |
  awk '$2 == "=>" && $1 !~ /^lib((c|m|dl|rt|pthread)\.so|cu|nv)/ { print $3 }' | sort -u |
  xargs cp -L -t "$bundle/lib"
strip --strip-unneeded "$bundle"/bin/* "$bundle"/lib/libgpupca*

XZ_OPT="-T0 -6" tar -C "$work" -cJf "$output" gpupca-gpu-check
echo "$output: $(($(stat -c %s "$output") / 1000000)) MB. Unpack it there and run gpupca-gpu-check/run."
