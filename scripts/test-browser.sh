#!/usr/bin/env bash
# Opens four reports in Chromium and checks their layout. Screenshots go to build/reports.
# It needs root or sudo to install Chromium, and GPUPCA_DATA_DIR as for scripts/test.sh.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

require_packages "${build_packages[@]}" "${test_packages[@]}" chromium
require_python "$project/tests/requirements.txt"
require_python "$project/tests/browser/browser-requirements.txt"
"$project/scripts/build.sh"
python -m pytest -q "$project/tests/browser"
