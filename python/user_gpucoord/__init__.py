"""Makes pip's LAMMPS load the USER-GPUCOORD plugin. There is no need to import this module."""

import ctypes
import os
import shutil
from pathlib import Path


def prepare_plugin() -> str:
    """Return the plugin's folder. Both ``lmp`` and ``import lammps`` call this."""
    _load_plumeds_libstdcxx()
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


def _plumed_folders() -> list[Path]:
    """Where a kernel may be, in the order in which the fix looks."""
    if kernel := os.environ.get("PLUMED_KERNEL"):
        return [Path(kernel).parent]
    roots = [
        Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in os.environ
    ]
    if program := shutil.which("plumed"):
        roots.append(Path(program).resolve().parent.parent)
    return [root / "lib" for root in roots if (root / "lib/libplumedKernel.so").exists()]


def _revision(library: Path) -> int:
    """The last number of libstdc++.so.6.0.N, or zero."""
    last = library.resolve().suffix[1:]
    return int(last) if last.isdigit() else 0


def _load_plumeds_libstdcxx() -> None:
    """Put the C++ library of a PLUMED from conda first, if it is newer than the system's.

    A process has only one, and LAMMPS would have loaded the system's by the time that it needs PLUMED.
    """
    system = [*Path("/usr").glob("lib*/libstdc++.so.6"), *Path("/usr/lib").glob("*/libstdc++.so.6")]
    for folder in _plumed_folders()[:1]:
        library = (folder / "libstdc++.so.6").absolute()
        if library.exists() and _revision(library) > max(map(_revision, system), default=0):
            ctypes.CDLL(str(library))
            # The program `lmp` is a new process.
            os.environ["LD_PRELOAD"] = f"{library} {os.environ.get('LD_PRELOAD', '')}".strip()
