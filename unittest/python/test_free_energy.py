"""On a system so small that plain MD converges, biased sampling gives the same profile."""

import runpy
import subprocess

import numpy as np
from running import PEER, ROOT, Lammps, with_plumed

KT = 1.0
EDGES = np.linspace(1.5, 10.5, 10)
GAS = f"""
units lj
lattice sc 0.064
region cell block 0 2 0 2 0 2
create_box 1 cell
create_atoms 1 box
mass 1 1
pair_style lj/cut 2.0
pair_coeff * * 1 1
neigh_modify delay 0
timestep 0.008
velocity all create {KT} 1
compute cn all gpucoord r0 1.5 cutoff 2.4
fix bath all langevin {KT} {KT} 2 77
fix md all nve
"""
SAMPLE = 'fix out all print 20 "{}" file samples.txt screen no\n'


def assert_same_profile(got, want):
    difference = got - want
    assert np.ptp(want) > 4, "the profile is too flat to test a bias"
    assert np.abs(difference - difference.mean()).max() < 0.3 * KT, (got, want)


def test_umbrella_sampling_and_metadynamics_match_the_histogram(tmp_path):
    lammps = Lammps(tmp_path, environment=with_plumed(PEER))
    lammps.run(GAS + SAMPLE.format("$(c_cn)") + "run 4000000")
    counts, _ = np.histogram(lammps.table("samples.txt"), EDGES)
    unbiased = -np.log(counts / counts.max())

    windows = (
        "variable at equal 1.5+1.25*floor(step/200001)\nfix b all gpucoord harmonic c_cn 1.0 v_at\n"
    )
    lammps.run(GAS + windows + SAMPLE.format("1.0 $(v_at) $(f_b[1])") + "run 1800000")
    profile = runpy.run_path(str(ROOT / "examples/umbrella/plot.py"))["profile"]
    assert_same_profile(profile(lammps.table("samples.txt"), EDGES, KT), unbiased)

    metad = "METAD ARG=cn SIGMA=0.2 HEIGHT=0.1 PACE=100 BIASFACTOR=4 GRID_MIN=-2 GRID_MAX=30"
    lammps.write("plumed.dat", f"cn: EXTRACV NAME=cn\n{metad}\n")
    lammps.run(GAS + f"fix b all gpucoord plumed plumed.dat c_cn temp {KT}\nrun 2000000")
    sum_hills = [
        "--no-mpi",
        "sum_hills",
        "--hills",
        "HILLS",
        "--min",
        "0",
        "--max",
        "12",
        "--bin",
        "480",
    ]
    subprocess.run([PEER / "bin/plumed", *sum_hills], cwd=tmp_path, check=True, capture_output=True)
    value, energy, _ = lammps.table("fes.dat").T
    density, _ = np.histogram(value, EDGES - 1e-9, weights=np.exp(-(energy - energy.min()) / KT))
    assert_same_profile(-np.log(density), unbiased)
