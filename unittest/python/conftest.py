import pytest
from running import PEER, PLUMED_2_10, Lammps, with_plumed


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
