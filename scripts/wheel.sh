#!/usr/bin/env bash
# Builds a self-contained wheel, which installs without a compiler or any of our system packages.
# It holds the CUDA module if the toolkit is here. Built with Python 3.12 or newer, it serves every
# later version; $PYTHON names the interpreter.
# Usage: scripts/wheel.sh [FOLDER]    The default is dist/.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
output=$(realpath -m "${1:-$project/dist}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

require_packages "${build_packages[@]}" python3 python3-dev python3-pip
require_python "$project/scripts/wheel-requirements.txt"
python -m pip --python "$(command -v "${PYTHON:-python}")" wheel -q --no-deps -w "$work/plain" "$project"
# NVIDIA's libraries come from its own packages, and from the driver.
auditwheel repair --exclude 'libcu*' --exclude 'libnv*' --strip -w "$work/repaired" "$work"/plain/*.whl \
  2>"$work/log" || { cat "$work/log" >&2 && exit 1; }

wheel unpack -d "$work/unpacked" "$work"/repaired/*.whl >/dev/null
cd "$work"/unpacked/*
notices=$(echo gpupca-*.dist-info)/licenses
mkdir -p "$notices" "$output"

# The packages of the libraries that auditwheel has copied, and of those that are only headers.
packages=(libeigen3-dev nlohmann-json3-dev)
for library in gpupca.libs/*; do
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././')
  package=$(dpkg-query -S "*/$name" 2>/dev/null | sed -nE '1s/[:,].*//p') || true
  [[ $package ]] || package=$(grep -slF "/$name" "$deps"/contents/* | sed -n '1s|.*/||p')
  packages+=("$package")
done
for package in "${packages[@]}"; do
  notice=/usr/share/doc/$package/copyright
  [[ -e $notice ]] || notice=$unpacked$notice
  cp "$notice" "$notices/$package.txt"
done
# Debian's notices refer to the texts of common licenses by their paths.
grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$notices"/*.txt | sort -u |
  while read -r text; do if [[ -e $text ]]; then cp "$text" "$notices"; fi; done
cp "$(find "$deps/venv" -path '*/nanobind-*.dist-info/*' -name LICENSE)" "$notices/nanobind.txt"
wheel pack -d "$output" . >/dev/null
ls "$output"/gpupca-*.whl
