import functools
import subprocess

import pytest
from running import PEER, PLUMED_2_10, ROOT, Lammps, with_plumed


@pytest.fixture(params=["2.9", "2.10"])
def kernel(request):
    return with_plumed(PEER if request.param == "2.9" else PLUMED_2_10)


@pytest.fixture
def ours(tmp_path):
    return Lammps(tmp_path / "ours")


@pytest.fixture
def biased(tmp_path, kernel):
    """Our LAMMPS with each PLUMED."""
    return Lammps(tmp_path / "ours", environment=kernel)


@pytest.fixture
def peer(tmp_path):
    return Lammps(tmp_path / "peer", peer=True)


@pytest.fixture(scope="module")
def plugin_for(tmp_path_factory):
    """The LOAD line of one of unittest/plumed's plugins, built for a LAMMPS's PLUMED."""

    @functools.cache
    def build(folder, name):
        library = tmp_path_factory.mktemp("plugin") / "mine.so"
        source = ROOT / f"unittest/plumed/{name}.cpp"
        flags = ["-std=c++17", "-shared", "-fPIC", "-w", f"-I{folder}/include/plumed"]
        # It isn't linked with the kernel, as with 'plumed mklib' under --as-needed.
        subprocess.run(["g++", *flags, source, "-o", library], check=True)
        return f"LOAD FILE={library}\n"

    return lambda lammps, name="plugin": build(
        PEER if lammps.environment == with_plumed(PEER) else PLUMED_2_10, name
    )
