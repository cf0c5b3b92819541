#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests.
# GPUPCA_DATA_DIR names the real data sets; the tests that need them are skipped without it.
# Usage: scripts/test.sh [CMAKE_OPTION...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

require_packages "${build_packages[@]}" "${test_packages[@]}"
if can_install; then require_packages "${mpi_packages[@]}"; fi
require_python "$project/tests/requirements.txt"
"$project/scripts/build.sh" -DGPUPCA_TESTS=ON -DGPUPCA_PYTHON=ON \
  -DPython_EXECUTABLE="$deps/venv/bin/python" "$@"
# The threads of tests that run side by side must not spin while they wait.
export OMP_WAIT_POLICY=passive
ctest --test-dir "$project/build" --parallel 2 --output-on-failure
cd "$project"
python -m pytest -q -rs tests/package >build/package-tests.log &
status=0
python -m pytest -q -rs tests/command || status=$?
wait $! || status=$?
cat build/package-tests.log
exit $status
