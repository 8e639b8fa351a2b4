# LAMMPS loads the plugins in these folders by itself.
export LAMMPS_PLUGIN_PATH="$CONDA_PREFIX/lib/lammps/plugins${LAMMPS_PLUGIN_PATH:+:$LAMMPS_PLUGIN_PATH}"
