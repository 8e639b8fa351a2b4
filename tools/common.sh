# Shared by the scripts in this folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${GPUCOORD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/user-gpucoord}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
mkdir -p "$cache"

# Relative paths let a second clone reuse the first one's objects, in any locale.
export CCACHE_DIR=${CCACHE_DIR:-$cache/objects} CCACHE_BASEDIR=$root CCACHE_SLOPPINESS=locale

# Lets Open MPI run the tests' three ranks on fewer cores, and in a container.
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

fail() {
  echo "error: $*" >&2
  exit 1
}

# phase TITLE COMMAND...: runs the command, and prints how long it took.
phase() {
  local title=$1 start=$SECONDS
  shift
  "$@"
  printf 'Phase: %5d s  %s\n' $((SECONDS - start)) "$title" | tee -a "${GPUCOORD_PHASES:-/dev/null}"
}

# Each argument is PROGRAM:PACKAGE or /FILE:PACKAGE. Installs the Debian packages of those missing.
require() {
  local item what missing=() sudo=()
  for item in "$@"; do
    what=${item%%:*}
    [ -e "$what" ] && [[ $what == /* ]] || command -v "$what" >/dev/null || missing+=("${item##*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  command -v apt-get >/dev/null || fail "install your system's equivalent of: ${missing[*]}"
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  # One unreachable third-party source shouldn't stop the install.
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >&2
}

# download URL SHA256 FILE
download() {
  echo "Downloading $1" >&2
  curl --fail --silent --show-error --location --connect-timeout 5 --speed-time 20 \
    --speed-limit 1000 --output "$3" "$1" || return 1
  if ! echo "$2  $3" | sha256sum --check --status; then
    echo "Its checksum is wrong" >&2
    return 1
  fi
}

debian_mirrors() {
  apt-get update --print-uris 2>/dev/null | sed -n "s|^'\(http.*/debian\)/dists/.*|\1|p" | sort -u
}

# Puts the pinned Python tools on PATH.
use_python() {
  local venv=$cache/python-$(sha256sum <"$root/tools/requirements.txt" | cut -c1-12)
  if [ ! -e "$venv/complete" ]; then
    require python3:python3
    python3 -c 'import ensurepip' 2>/dev/null || require /nonexistent:python3-venv
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement "$root/tools/requirements.txt" >&2
    touch "$venv/complete"
  fi
  PATH=$venv/bin:$PATH
}

# conda_environment NAME PACKAGE...: prints the folder of these packages from conda-forge.
conda_environment() {
  local folder=$cache/$1
  shift
  if [ ! -e "$folder/complete" ]; then
    use_python
    echo "Installing from conda-forge: $*" >&2
    rm -rf "$folder"
    python "$root/tools/conda_environment.py" --downloads "$cache/conda" "$folder" "$@" >&2 ||
      fail "can't install these from conda-forge: $*"
    touch "$folder/complete"
  fi
  echo "$folder"
}

# LAMMPS with Colvars and PLUMED 2.9 as the peer to compare with. Its PLUMED serves our fix too.
use_peer() {
  GPUCOORD_PEER=$(conda_environment peer-2025.07.22 \
    'lammps ==2025.07.22 cpu_py312_*_mpi_openmpi_*' 'plumed ==2.9.2')
  export GPUCOORD_PEER
}

# cached NAME [FOLDER]: prints a CMake variable of a build folder, by default build/.
cached() {
  sed -n "s/^$1:[A-Z]*=//p" "${2:-$root/build}/CMakeCache.txt"
}

# The LAMMPS tree that a build folder, by default build/, was made from.
built_lammps() {
  dirname "$(cached CMAKE_HOME_DIRECTORY "$@")"
}

# What the Python tests and the examples read.
use_test_environment() {
  # All ranks are on this machine, and probing for networks would take most of each test.
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  use_python
  use_peer
  GPUCOORD_PLUMED_2_10=$(conda_environment plumed-2.10 'plumed ==2.10.1 mpi_mpich_*')
  GPUCOORD_LAMMPS=$(built_lammps)
  export GPUCOORD_PLUMED_2_10 GPUCOORD_LAMMPS
}
