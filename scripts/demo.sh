#!/usr/bin/env bash
# Builds gpupca, fits a model and draws its eigenfaces and reconstructions into demo-output/.
# Usage: scripts/demo.sh [INPUT [OPTION...]]    The options are those of docs/input.md.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

if (($# > 0)) && [[ ! -e $1 ]]; then
  echo "demo.sh: $1 does not exist" >&2
  exit 2
fi
require_packages "${build_packages[@]}"
TARGETS="gpupca_command gpupca-synthetic-faces" "$project/scripts/build.sh" >&2
bin=$project/build/bin
out=$project/demo-output
mkdir -p "$out"

if (($# == 0)); then
  echo "No input was given, so this uses 400 synthetic faces from a seeded generator."
  "$bin/gpupca-synthetic-faces" "$out/synthetic-faces"
  set -- "$out/synthetic-faces"
fi
"$bin/gpupca" fit "$1" -k 0.9 -o "$out/model.npz" --report "$out/report.html" "${@:2}"
"$bin/gpupca" eigenfaces "$out/model.npz" -o "$out/eigenfaces.png"
"$bin/gpupca" reconstruct "$out/model.npz" "$1" -o "$out/reconstructions.png" "${@:2}"
