"""Makes pip's LAMMPS load the USER-GPUCOORD plugin. There is no need to import this module."""

import ctypes
import os
from pathlib import Path


def prepare_plugin() -> str:
    """Return the plugin's folder. Both ``lmp`` and ``import lammps`` call this."""
    _load_mpi()
    return str(Path(__file__).parent / "plugins")


def _load_mpi() -> None:
    """Give LAMMPS's Python module the MPI library that ``lmp`` would get.

    LAMMPS has just added pip's MPICH to LD_LIBRARY_PATH, but only new processes read that.
    """
    for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep):
        library = Path(folder, "libmpi.so.12").absolute()
        if os.path.exists(library):
            ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
            return
