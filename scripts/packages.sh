# Sourced by the other scripts: gets Debian or Ubuntu packages, with or without root.
# Without root they are unpacked into .deps, and the environment is pointed at them.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$project/.deps
unpacked=$deps/root

build_packages=(
  g++ cmake ninja-build pkgconf libeigen3-dev libopenblas-openmp-dev libhwy-dev
  libcli11-dev libfmt-dev nlohmann-json3-dev libzip-dev libstb-dev libjpeg-dev libspng-dev
  libexif-dev libfast-float-dev libhdf5-dev libmatio-dev libuchardet-dev zlib1g-dev
  libtiff-dev libbenchmark-dev libcairo2-dev fonts-dejavu-core
)
mpi_packages=(libopenmpi-dev openmpi-bin)
test_packages=(libgtest-dev libomp5 libopencv-core-dev git python3 python3-dev python3-pip)

is_installed() {
  grep -qx installed < <(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null)
}

# Open MPI runs only from where it was built for, so it is never unpacked.
can_install() {
  command -v apt-get >/dev/null && { ((EUID == 0)) || sudo -n true 2>/dev/null; }
}

require_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; the build needs the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || [[ -e $deps/unpacked/$package ]] || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing ${missing[*]}" >&2
    if ((EUID == 0)); then
      install_packages env "${missing[@]}"
    elif sudo -n true 2>/dev/null; then
      install_packages sudo "${missing[@]}"
    else
      unpack_packages "${missing[@]}"
    fi >&2
  fi
  if [[ -d $unpacked ]]; then use_unpacked; fi
}

install_packages() {
  "$1" apt-get update -qq || true # one unreachable source need not matter; install says if it does
  "$1" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}" \
    >/dev/null
}

unpack_packages() {
  local apt=(apt-get -qq -o "Dir::State::Lists=$deps/lists" -o "Dir::Cache=$deps/cache"
    -o Debug::NoLocking=1) wanted=("$@") file
  mkdir -p "$deps"/{lists/partial,cache/archives/partial,contents,unpacked} "$unpacked"
  "${apt[@]}" update 2>"$deps/update.log" || cat "$deps/update.log"
  if [[ " $* " == *" g++ "* ]]; then
    # The compiler finds its parts by its own location, so those that are installed come too.
    mapfile -t -O $# wanted < <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
      sed -nE 's/^installed ((gcc|cpp|libgcc)(-[0-9]+)?(-dev|-.*-linux-gnu)?)$/\1/p')
  fi
  "${apt[@]}" install -y --download-only --reinstall --no-install-recommends "${wanted[@]}"
  for file in "$deps"/cache/archives/*.deb; do
    # An update of the C library must not meet the system's older loader.
    [[ $file == */libc6_* ]] || dpkg-deb -x "$file" "$unpacked"
    dpkg-deb -c "$file" >"$deps/contents/$(dpkg-deb -f "$file" Package)"
    rm "$file"
  done
  relocate_unpacked
  (cd "$deps/unpacked" && touch "$@")
}

# Links, linker scripts and pkg-config files name their neighbors by absolute paths.
relocate_unpacked() {
  local link target file path
  while read -r link; do
    target=$(readlink "$link")
    [[ $target == /* ]] || target=$(realpath -ms "$(dirname "${link#"$unpacked"}")/$target")
    if [[ -e $unpacked$target ]]; then
      ln -sfn "$unpacked$target" "$link"
    elif [[ ! -e $link ]]; then
      ln -sfn "$target" "$link"
    fi
  done < <(find "$unpacked" -type l \( -lname '/*' -o -xtype l \) ! -lname "$unpacked/*")
  while read -r file; do
    for path in $(grep -oE ' /usr/lib/[^ ]+' "$file"); do
      if [[ -e $unpacked$path ]]; then sed -i "s| $path| $unpacked$path|" "$file"; fi
    done
  done < <(find "$unpacked/usr/lib" -type f -name '*.so' -size -2 -exec grep -lI GROUP {} +)
  find "$unpacked" -type f -name '*.pc' -exec sed -i -E "s#(=|-I|-L)/usr#\1$unpacked/usr#g" {} +
  # An installation would choose this variant by a link.
  find "$unpacked" -name hdf5-serial.pc -exec sh -c 'ln -sf "$1" "${1%-serial.pc}.pc"' sh {} \;
  # It would also join the certificates into the one file that Debian's pip reads.
  if [[ -d $unpacked/usr/share/ca-certificates/mozilla ]]; then
    cat "$unpacked"/usr/share/ca-certificates/mozilla/*.crt >"$deps/certificates.crt"
    find "$unpacked" -path '*/certifi/core.py' \
      -exec sed -i "s|/etc/ssl/certs/ca-certificates.crt|$deps/certificates.crt|" {} +
  fi
}

use_unpacked() {
  [[ $PATH != "$unpacked"* ]] || return 0
  local usr=$unpacked/usr triplet
  triplet=$(uname -m)-linux-gnu
  local libraries=$usr/lib/$triplet:$usr/lib/$triplet/openblas-openmp:$unpacked/lib/$triplet:$usr/lib
  libraries+=:$usr/lib/$triplet/hdf5/serial
  local headers="-idirafter $usr/include/$triplet -idirafter $usr/include"
  export PATH=$usr/bin:$PATH CMAKE_PREFIX_PATH=$usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export LIBRARY_PATH=$libraries LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export CFLAGS="$headers ${CFLAGS:-}" CXXFLAGS="$headers ${CXXFLAGS:-}"
  # The old kind of run path also serves the libraries' own dependencies.
  export LDFLAGS="-Wl,--disable-new-dtags,-rpath,$libraries ${LDFLAGS:-}"
  export PKG_CONFIG_PATH=$usr/lib/$triplet/pkgconfig:$usr/share/pkgconfig
  if [[ -d $usr/share/fonts ]]; then
    echo "<fontconfig><dir>$usr/share/fonts</dir><dir>/usr/share/fonts</dir>" \
      "<cachedir>$deps/font-cache</cachedir></fontconfig>" >"$deps/fonts.conf"
    export FONTCONFIG_FILE=$deps/fonts.conf
  fi
  if [[ -d $usr/lib/git-core ]]; then export GIT_EXEC_PATH=$usr/lib/git-core; fi
}

# Makes .deps/venv with the packages of a requirements file, and puts it first on the path.
require_python() {
  local stamp=$deps/venv/$(basename "$1")
  if ! cmp -s "$1" "$stamp"; then
    [[ -d $deps/venv ]] || python3 -m venv --without-pip "$deps/venv"
    PYTHONPATH=$unpacked/usr/lib/python3/dist-packages \
      python3 -m pip --python "$deps/venv/bin/python" install -q pip -r "$1"
    cp "$1" "$stamp"
  fi
  export PATH=$deps/venv/bin:$PATH
}
