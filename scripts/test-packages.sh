#!/usr/bin/env bash
# Tries the ways to install gpupca, each in a fresh copy of a minimal Debian from debootstrap. It
# needs root, and takes too long for CI.
# Usage: [SUITE=trixie] scripts/test-packages.sh [STEP...]    By default, this machine's release.
#   wheel, deb              what scripts/wheel.sh has put into dist/, and cpack into build/
#   demo, test              the README's two commands, as root
#   demo-user, test-user    the same without root
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
source /etc/os-release
work=${WORK:-$project/build-packages}
suite=${SUITE:-$VERSION_CODENAME}
base=$work/$suite
root=$work/root

make_base() {
  require_packages debootstrap
  local mirror
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $VERSION_CODENAME" | sed -n 1p)
  debootstrap --variant=minbase "$suite" "$base.new" "$mirror" >"$work/debootstrap.log"
  # It reaches packages in the way that this machine does.
  cp -L --parents /etc/{hosts,resolv.conf} "$base.new"
  for settings in /etc/apt/apt.conf.d/*proxy* /etc/pip.conf; do
    if [[ -e $settings ]]; then cp -L --parents "$settings" "$base.new"; fi
  done
  cp -L "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}" "$base.new/etc/pip-certificates.crt"
  chroot "$base.new" useradd --create-home user
  mv "$base.new" "$base"
}

# Runs a script inside, as root or as user. It gets terminals and shared memory of its own.
inside() {
  unshare --mount --pid --fork --mount-proc="$root/proc" \
    sh -ec 'mount -t devpts devpts "$0/dev/pts"; mount -t tmpfs shm "$0/dev/shm"; exec "$@"' "$root" \
    chroot --userspec="$1" "$root" \
    env -i HOME=/home/user PATH=/usr/bin:/usr/sbin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
    PIP_CERT=/etc/pip-certificates.crt bash -euo pipefail -c "cd; $2"
}

install() {
  inside root "apt-get update -qq; apt-get install -y -qq --no-install-recommends $* >/dev/null"
}

try_wheel() {
  install python3-venv ca-certificates
  cp "$project"/{dist/gpupca-*.whl,examples/eigenfaces.py} \
    "$project"/tests/package/{conftest,test_dask,test_pipelines}.py "$root/home/user"
  if [[ ${GPUPCA_DATA_DIR:-} ]]; then cp -r "$GPUPCA_DATA_DIR" "$root/home/user/data"; fi
  inside user '[[ ! -e /usr/bin/cc ]]
    python3 -m venv venv
    venv/bin/pip install -q scikit-learn pillow
    time venv/bin/pip install -q --no-index --find-links . gpupca
    venv/bin/python eigenfaces.py
    venv/bin/pip install -q pytest "dask[array,distributed]" h5py scanpy zarr
    if [[ -d data ]]; then export GPUPCA_DATA_DIR=data; fi
    venv/bin/python -m pytest -q -rs test_*.py'
}

try_deb() {
  cp "$project"/build/gpupca_*.deb "$project/examples/c/example.c" "$root/home/user"
  install '/home/user/gpupca_*.deb'
  inside user 'printf "name,a,b\nx,1,2\ny,3,5\nz,4,4\n" >table.csv
    gpupca fit table.csv -o model.npz --report report.html
    gpupca transform model.npz table.csv -o scores.csv --plot scores.png'
  install gcc libc6-dev pkgconf
  inside user 'cc example.c $(pkg-config --cflags --libs gpupca) && ./a.out'
}

try_script() {
  git -C "$project" archive --prefix=gpupca/ HEAD | tar -C "$root/home/user" -x
  inside root "chown -R $2 gpupca"
  inside "$2" "gpupca/scripts/$1.sh"
}

mkdir -p "$work"
[[ -d $base ]] || make_base
(($# > 0)) || set -- wheel deb demo demo-user test test-user
for step in "$@"; do
  echo "== $step"
  rm -rf --one-file-system "$root"
  cp -a "$base" "$root"
  case $step in
    wheel | deb) "try_$step" ;;
    demo | test) try_script "$step" root ;;
    demo-user | test-user) try_script "${step%-user}" user ;;
    *) echo "there is no step '$step'" >&2 && exit 2 ;;
  esac
done
echo "== passed"
