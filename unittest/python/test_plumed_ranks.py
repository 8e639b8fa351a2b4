"""The work that stays with PLUMED, shared among the ranks."""

import pytest
from running import PEER, PLUMED_2_10, Lammps, argon, assert_same, finish, with_plumed

INPUT = """
cn: COORDINATION GROUPA=1-40 GROUPB=41-108 SWITCH={RATIONAL R_0=0.4 D_MAX=0.65}
a: ANGLES GROUP=1-12 MEAN
e: ENERGY
m: METAD ARG=cn,a.mean SIGMA=0.5,0.01 HEIGHT=0.4 PACE=5
RESTRAINT ARG=e AT=0 SLOPE=0.1
PRINT ARG=cn,a.mean,e,m.bias STRIDE=5 FILE=COLVAR FMT=%.12g
"""
FIX = "fix b all {} plumedfile plumed.dat outfile plumed.log\nfix_modify b energy no\n"
DYNAMICS = "fix md all npt temp $T $T 400 iso 500 500 2000\n"
SHARED = "all ranks share the work that stays with PLUMED"


def test_three_ranks_give_the_stock_fixs_run(tmp_path, peer):
    ours = Lammps(tmp_path / "ours", environment=with_plumed(PEER))
    for lammps, style, ranks in ((ours, "gpucoord plumed", 3), (peer, "plumed", 1)):
        lammps.write("plumed.dat", INPUT)
        lammps.run(argon() + FIX.format(style) + DYNAMICS + "run 30" + finish(), ranks=ranks)
    assert SHARED in (ours.folder / "log.lammps").read_text()
    assert "Running over 3 nodes" in (ours.folder / "plumed.log").read_text()
    assert_same(ours, peer, "COLVAR", "HILLS", "forces.txt", "pressure.txt")


def test_the_first_rank_follows_many_atoms_as_they_migrate(tmp_path, peer):
    ours = Lammps(tmp_path / "ours", environment=with_plumed(PEER))
    text = """
g: GYRATION ATOMS=3-100:2 NOPBC
d: DISTANCE ATOMS=2,104
RESTRAINT ARG=g AT=0.5 KAPPA=50
PRINT ARG=g STRIDE=1 FILE=COLVAR FMT=%.12g
PRINT ARG=d STRIDE=7 FILE=RARE FMT=%.12g
"""
    drift = "velocity all set 0.03 0.03 0.03 sum yes units box\nfix md all nve\n"
    for lammps, style, ranks in ((ours, "gpucoord plumed", 3), (peer, "plumed", 1)):
        lammps.write("plumed.dat", text)
        lammps.run(argon() + FIX.format(style) + drift + "run 100" + finish(), ranks=ranks)
    assert SHARED not in (ours.folder / "log.lammps").read_text()
    assert_same(ours, peer, "COLVAR", "RARE", "forces.txt")


def test_a_minimiser_a_restart_and_quit_give_the_files_of_one_rank(tmp_path):
    runs = [Lammps(tmp_path / name, environment=with_plumed(PEER)) for name in ("one", "two")]
    fix = FIX.format("gpucoord plumed")
    for ranks, lammps in enumerate(runs, 1):
        lammps.write("plumed.dat", INPUT)
        first = "minimize 0 0 2 2\nfix md all nve\nrun 10\nrun 10\nwrite_restart saved\nquit\n"
        lammps.run(argon() + fix + first, ranks=ranks)
        output = lammps.run(f"read_restart saved\n{fix}fix md all nve\nrun 10\n", ranks=ranks)
        assert "PLUMED resumes" in output and (SHARED in output) == (ranks == 2)
    assert_same(*runs, "COLVAR", "HILLS")


@pytest.mark.parametrize(
    ("folder", "line", "reason"),
    [
        (PLUMED_2_10, "", "it was not built with the MPI library of this LAMMPS"),
        (PEER, "ABMD ARG=d TO=1 KAPPA=1", "the input has ABMD"),
    ],
    ids=["other MPI", "ABMD"],
)
def test_the_log_says_why_one_rank_does_it(tmp_path, folder, line, reason):
    ours = Lammps(tmp_path, environment=with_plumed(folder))
    ours.write(
        "plumed.dat", f"d: DISTANCE ATOMS=1,2\nMETAD ARG=d SIGMA=1 HEIGHT=1 PACE=5\n{line}\n"
    )
    output = ours.run(argon() + FIX.format("gpucoord plumed") + "run 1", ranks=2)
    assert f"PLUMED runs on one rank, since {reason}" in output


def test_a_mistake_in_a_shared_input_ends_all_ranks(tmp_path):
    ours = Lammps(tmp_path, environment=with_plumed(PEER))
    ours.write("plumed.dat", INPUT + "PRINT ARG=absent FILE=other\n")
    output = ours.error(argon() + FIX.format("gpucoord plumed") + "run 1", ranks=2)
    assert "PLUMED says" in output and "absent" in output
