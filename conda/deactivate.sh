LAMMPS_PLUGIN_PATH=$(printf %s "${LAMMPS_PLUGIN_PATH:-}" | tr : '\n' |
  grep -vxF "$CONDA_PREFIX/lib/lammps/plugins" | paste -sd : -)
if [ -z "$LAMMPS_PLUGIN_PATH" ]; then unset LAMMPS_PLUGIN_PATH; fi
