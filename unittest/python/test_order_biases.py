"""Colvars and PLUMED bias an order parameter as our own restraint does."""

import pytest
from running import PEER, Lammps, argon, assert_same, finish, with_plumed

COMPUTES = """
compute q6 all gpucoord/steinhardt r0 4.5 cutoff 6
compute solid all gpucoord/local dot c_q6 r0 4.5 cutoff 6 origin 1 sphere 7 6 12 nmax 8.5
fix md all nve
"""
BIASES = {
    "colvars": (
        "colvar {\nname s\ngpucoord { compute solid }\n}\n"
        "harmonic {\ncolvars s\ncenters 0.2\nforceConstant 50\n}\n",
        "",
    ),
    "plumed": ("UNITS LENGTH=A ENERGY=kcal/mol\nRESTRAINT ARG=solid AT=0.2 KAPPA=50\n", "c_solid"),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("program", BIASES)
def test_forces_and_virial_are_those_of_our_own_restraint(tmp_path, program, ranks):
    system = argon() + COMPUTES
    own = Lammps(tmp_path / "own")
    own.run(f"{system}fix b all gpucoord harmonic c_solid 50 0.2\nrun 30{finish()}")
    free = Lammps(tmp_path / "free")
    free.run(f"{system}run 30{finish()}")
    assert abs(own.table("forces.txt") - free.table("forces.txt")).max() > 0.01

    text, listed = BIASES[program]
    biased = Lammps(tmp_path / program, environment=with_plumed(PEER))
    biased.write("bias.in", text)
    fix = f"fix b all gpucoord {program} bias.in {listed}"
    biased.run(f"{system}{fix}\nrun 30{finish()}", ranks=ranks)
    assert_same(biased, own, "forces.txt", "pressure.txt")
