#!/usr/bin/env bash
# Installs what is missing and builds the libraries and the programs into build/.
# Usage: scripts/build.sh [CMAKE_OPTION...]    $TARGETS may name some targets to build alone.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

require_packages "${build_packages[@]}"
if [[ " $* " == *" -DGPUPCA_MPI=ON "* ]] && can_install; then require_packages "${mpi_packages[@]}"; fi
generator=()
[[ -e $project/build/CMakeCache.txt ]] || generator=(-G Ninja -DGPUPCA_TESTS=OFF)
cmake -S "$project" -B "$project/build" "${generator[@]}" --log-level=WARNING "$@"
read -ra targets <<<"${TARGETS:-all}"
cmake --build "$project/build" --parallel "$(nproc)" --target "${targets[@]}"
