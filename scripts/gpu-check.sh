#!/usr/bin/env bash
# The `run` of the archive that bundle.sh packs: the GPU's tests and benchmarks, within 8 minutes.
# A step that fails does not stop the others. Logs go to $LOGS, by default logs/ beside this file.
# Usage: [STEPS="tests memcheck kernels python threads benchmark"] run [--rehearse] [WORKLOAD...]
# --rehearse checks the archive where there is no GPU, on the CUDA mock and the CPU.
set -uo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
logs=${LOGS:-$here/logs}
mkdir -p "$logs"
target=gpu backend=cuda rehearse=()
if [[ ${1:-} == --rehearse ]]; then
  target=mock backend=cpu rehearse=(--rehearse)
  shift
  (($# > 0)) || set -- 600,500,uint8,10 300,800,float32,20
fi

# Only our programs get our copies of the libraries; Python's packages have their own.
cuda=${CUDA_HOME:-/usr/local/cuda}
libraries=$here/lib:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$cuda/lib64:$cuda/lib
PATH=$PATH:$cuda/bin
driver=$logs/time-fit
printf '#!/bin/bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$here/bin/gpupca-time-fit" \
  >"$driver"
chmod +x "$driver"
sample=$(mktemp)
trap 'rm -f "$driver" "$sample"' EXIT

# Without this, tests that skip for want of a GPU would look like a success.
echo | "$driver" "$sample" 100 20 uint8 2 --generate --backend "$backend" >/dev/null || exit 1
nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader 2>/dev/null

summary=() status=0
# step NAME SECONDS COMMAND...
step() {
  [[ " ${STEPS:-$1} " == *" $1 "* ]] || return 0
  local start=$SECONDS outcome=passed
  timeout --signal=INT --kill-after=10 "$2" "${@:3}" 2>&1 | tee "$logs/$1.log"
  case ${PIPESTATUS[0]} in
    0) ;;
    124 | 137) outcome="OUT OF TIME" status=1 ;;
    *) outcome=FAILED status=1 ;;
  esac
  summary+=("$(printf '%-10s %-12s %4d s' "$1" "$outcome" $((SECONDS - start)))")
}

tests=("$here/bin/gpupca-tests" --gtest_brief=1)
# Most of the tests' time goes into their references on the CPU, so shards run side by side.
shards=$(($(nproc) < 12 ? $(nproc) : 12))
step tests 100 xargs -a <(seq 0 $((shards - 1))) -P "$shards" -I{} env OMP_NUM_THREADS=2 \
  OMP_WAIT_POLICY=passive LD_LIBRARY_PATH="$libraries" GTEST_TOTAL_SHARDS="$shards" \
  GTEST_SHARD_INDEX={} "${tests[@]}" --gtest_filter="*/*$target:*Conformance*/*vnni"
if [[ $target == gpu ]] && command -v compute-sanitizer >/dev/null; then
  # Failed API calls are not errors here: the tests of bad input provoke them.
  step memcheck 60 env LD_LIBRARY_PATH="$libraries" compute-sanitizer --error-exitcode 1 \
    --report-api-errors no "${tests[@]}" \
    --gtest_filter='*Conformance*/*gpu:*.FitsAndTransformsInDeviceMemory/gpu:*.GivesAKnownAnswer/gpu'
else
  summary+=("memcheck   not run: it needs a GPU and compute-sanitizer")
fi

step kernels 40 env LD_LIBRARY_PATH="$libraries" "$here/bin/gpupca-time-kernels" \
  "$logs/profile.json" "${rehearse[@]}"

has_torch='import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))'
suffix=$(python3 -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))' 2>/dev/null)
if [[ -f $here/python/gpupca/_native$suffix ]] && python3 -c "$has_torch"; then
  step python 50 env PYTHONPATH="$here/python" LD_LIBRARY_PATH="$libraries" \
    python3 -u "$here/bench/compare_tensors.py" "${rehearse[@]}"
else
  summary+=("python     not run: it needs PyTorch, and the package built for this Python")
fi

# The best of four fits on the CPU, with its stages, for each number of threads.
time_threads() {
  local shape threads
  for shape in "${@}"; do
    "$driver" "$sample" $shape --generate </dev/null || return
    for threads in 1 2 4 8 16; do
      ((threads <= $(nproc))) || continue
      printf '%s, %2d threads: ' "$shape" "$threads"
      printf '\n\n\n\n' | "$driver" "$sample" $shape --backend cpu --threads "$threads" |
        sed -E 's/.*"seconds":([^,}]*).*"stages":(\{[^}]*\}).*/\1 s \2/' | sort -g | sed -n 1p || return
    done
  done
}
shapes=("1680 2000 uint8 20" "13233 2914 uint8 150" "70000 784 float32 50")
[[ $target == gpu ]] || shapes=("600 500 uint8 10")
export -f time_threads
export here driver sample backend
step threads 40 bash -o pipefail -c 'time_threads "$@"' bash "${shapes[@]}"

# Our side alone, for a host without NumPy.
time_without_peers() {
  local name rows columns type k where
  printf '%-10s %9s %9s\n' workload "cold ms" "warm ms"
  while read -r name rows columns type k where; do
    [[ $name != "#" && ($where == any || ($where == gpu && $backend == cuda)) ]] || continue
    printf '\n\n\n' | "$driver" "$sample" "$rows" "$columns" "$type" "$k" --generate \
      --backend "$backend" | sed -E 's/.*"seconds":([^,}]*).*/\1/' |
      awk -v name="$name" 'NR == 1 { cold = $1 } END { printf "%-10s %9.1f %9.1f\n", name, 1e3 * cold, 1e3 * $1; exit !NR }' ||
      return
  done <"$here/bench/workloads.txt"
}
if python3 -c 'import numpy' 2>/dev/null; then
  step benchmark $((460 - SECONDS)) python3 -u "$here/bench/compare_gpu.py" --driver "$driver" \
    --data "$here/data" "${rehearse[@]}" "$@"
else
  export -f time_without_peers
  step benchmark $((460 - SECONDS)) bash -c time_without_peers
fi

echo
[[ $target == gpu ]] || echo "A rehearsal: nothing ran on a GPU."
printf '%s\n' "${summary[@]}"
exit $status
