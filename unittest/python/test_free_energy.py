"""On a system so small that Monte Carlo in NumPy converges, biased sampling gives the same profile."""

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


def pair_sums(distances):
    """GAS's energy and coordination number. Forces that end at a cutoff sample a shifted energy."""
    inverse6 = np.minimum(distances, 2.0) ** -6.0
    energy = 4 * (inverse6 * (inverse6 - 1) - 2.0**-6 * (2.0**-6 - 1))
    switch, floor = (1 / (1 + (r / 1.5) ** 6) for r in (np.minimum(distances, 2.4), 2.4))
    return energy.sum(axis=-1), ((switch - floor) / (1 - floor)).sum(axis=-1)


def unbiased_profile(copies=2000, sweeps=300, settling=50):
    """Metropolis moves in many copies of GAS at once."""
    random = np.random.default_rng(1)
    x = np.tile(np.array(list(np.ndindex(2, 2, 2))) * 2.5, (copies, 1, 1))
    values = np.zeros((sweeps, copies))
    for sweep, atom in np.ndindex(sweeps, 8):
        places = x[:, atom] + np.multiply.outer([0, 1], random.normal(0, 0.6, (copies, 3)))
        apart = np.delete(x, atom, axis=1) - places[:, :, None]
        apart -= 5 * np.round(apart / 5)
        energy, _ = pair_sums(np.sqrt(np.einsum("...k,...k", apart, apart)))
        moves = energy[1] - energy[0] < KT * random.exponential(size=copies)
        x[moves, atom] = places[1, moves]
        if atom == 7:
            first, second = np.triu_indices(8, 1)
            apart = x[:, first] - x[:, second]
            values[sweep] = pair_sums(np.linalg.norm(apart - 5 * np.round(apart / 5), axis=2))[1]
    counts, _ = np.histogram(values[settling:], EDGES)
    return -np.log(counts / counts.max())


def assert_same_profile(got, want):
    difference = got - want
    assert np.ptp(want) > 4, "the profile is too flat to test a bias"
    assert np.abs(difference - difference.mean()).max() < 0.3 * KT, (got, want)


def test_umbrella_sampling_and_metadynamics_match_the_histogram(tmp_path):
    lammps = Lammps(tmp_path, environment=with_plumed(PEER))
    unbiased = unbiased_profile()

    windows = (
        "variable at equal 1.5+1.25*floor(step/100001)\nfix b all gpucoord harmonic c_cn 1.0 v_at\n"
    )
    lammps.run(GAS + windows + SAMPLE.format("1.0 $(v_at) $(f_b[1])") + "run 900000")
    profile = runpy.run_path(str(ROOT / "examples/umbrella/plot.py"))["profile"]
    assert_same_profile(profile(lammps.table("samples.txt"), EDGES, KT), unbiased)

    metad = "METAD ARG=cn SIGMA=0.2 HEIGHT=0.1 PACE=100 BIASFACTOR=4 GRID_MIN=-2 GRID_MAX=30"
    lammps.write("plumed.dat", f"cn: EXTRACV NAME=cn\n{metad}\n")
    lammps.run(GAS + f"fix b all gpucoord plumed plumed.dat c_cn temp {KT}\nrun 1200000")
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
