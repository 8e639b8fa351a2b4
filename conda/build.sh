#!/usr/bin/env bash
set -euo pipefail

# Package builds switch pip's index off.
env -u PIP_NO_INDEX python -m pip install --quiet --no-deps --target wheel "$LAMMPS_WHEEL"

# shellcheck disable=SC2086 # CMAKE_ARGS holds several options.
cmake -S . -B build -G Ninja ${CMAKE_ARGS:-} -D CMAKE_INSTALL_PREFIX="$PREFIX" -D CMAKE_INSTALL_LIBDIR=lib \
  -D LAMMPS_ROOT="$PWD/wheel/lammps" -D LAMMPS_TREE="${LAMMPS_TREE:-}" -D GPUCOORD_CUDA="$GPUCOORD_CUDA"
cmake --build build --parallel "$CPU_COUNT"
cmake --install build

mkdir -p "$PREFIX"/etc/conda/{activate,deactivate}.d
cp "$RECIPE_DIR/activate.sh" "$PREFIX/etc/conda/activate.d/user-gpucoord.sh"
cp "$RECIPE_DIR/deactivate.sh" "$PREFIX/etc/conda/deactivate.d/user-gpucoord.sh"
