"""PLUMED under -partition: the replicas are joined as by fix plumed, and nothing hangs."""

import pytest
from running import PEER, PLUMED_2_10, Lammps, argon, assert_same, with_plumed

SYSTEM = "variable w world 0 1\nvariable seed world 11 22\n" + argon(seed="${seed}")
FIX = "fix b all gpucoord plumed plumedfile plumed.dat outfile plumed.log "
RUN = "\nfix md all nve\nrun 40\n"
CN = "cn: COORDINATION GROUPA=1 GROUPB=2-108 SWITCH={RATIONAL R_0=0.42 D_MAX=0.7}\n"
PRINT = "PRINT ARG=cn,b.* FILE=COLVAR STRIDE=10 FMT=%.10f\n"
MAXENT = CN + "b: MAXENT ARG=cn TYPE=EQUAL AT=8 KAPPA=5 TAU=1 PACE=10 TEMP=90\n" + PRINT
PLAIN = CN + "b: RESTRAINT ARG=cn AT=8 KAPPA=1\n" + PRINT
LISTS = CN + "b: RESTRAINT ARG=cn,cn AT=@replicas:{{1,2} {3,4}} KAPPA={1 @replicas:{2,3}}\n" + PRINT
WALKERS = CN + "b: METAD ARG=cn SIGMA=0.5 HEIGHT=0.4 PACE=10 WALKERS_MPI\n" + PRINT
TWO = {"ranks": 2, "switches": ["-partition", "2x1"]}


@pytest.fixture
def joined(tmp_path):
    return Lammps(tmp_path / "joined", environment=with_plumed(PEER))


@pytest.fixture
def foreign(tmp_path):
    """Its kernel was built for MPICH."""
    return Lammps(tmp_path / "foreign", environment=with_plumed(PLUMED_2_10))


def give(lammps, *inputs):
    for number, text in enumerate(inputs):
        lammps.write(f"plumed.{number}.dat", text)
    return lammps


def logs(lammps):
    return [(lammps.folder / f"log.lammps.{number}").read_text() for number in (0, 1)]


def test_an_action_that_talks_to_other_replicas_matches_fix_plumed(joined, peer):
    give(joined, MAXENT, MAXENT).run(SYSTEM + FIX + RUN, ranks=3, switches=["-partition", "2", "1"])
    give(peer, MAXENT, MAXENT).run(SYSTEM + FIX.replace("gpucoord ", "") + RUN, **TWO)
    assert_same(joined, peer, "COLVAR.0", "COLVAR.1")


def test_each_partition_has_its_own_file_of_projections(joined, peer):
    text = PLAIN + "DUMPPROJECTIONS ARG=cn FILE=products.dat STRIDE=10\n"
    give(joined, text, text).run(SYSTEM + FIX + RUN, **TWO)
    named = (text.replace("products", f"products.{number}") for number in (0, 1))
    give(peer, *named).run(SYSTEM + FIX.replace("gpucoord ", "") + RUN, **TWO)
    assert_same(joined, peer, "products.0.dat", "products.1.dat")


def test_unequal_inputs_match_fix_plumed_on_any_kernel(joined, foreign, peer):
    give(peer, PLAIN, LISTS).run(SYSTEM + FIX.replace("gpucoord ", "") + RUN, **TWO)
    for lammps in (joined, foreign):
        # Only one of them starts PLUMED twice.
        give(lammps, PLAIN, LISTS).run(
            SYSTEM + FIX + "\npartition yes 1 minimize 0 0 0 0" + RUN, **TWO
        )
        assert_same(lammps, peer, "COLVAR.1")
    assert "replica exchange is on" in (joined.folder / "plumed.log.0").read_text()
    assert all("the replicas are not joined" in log for log in logs(foreign))


def test_each_of_the_joined_replicas_writes_its_histogram(joined):
    text = (
        CN
        + "h: HISTOGRAM ARG=cn GRID_MIN=0 GRID_MAX=20 GRID_BIN=20 BANDWIDTH=1\nDUMPGRID GRID=h FILE=h\n"
    )
    give(joined, text, text).run(SYSTEM + FIX + RUN, **TWO)
    assert (joined.table("h.0") != joined.table("h.1")).any()


def test_walkers_of_which_only_one_minimises_first(joined):
    give(joined, WALKERS, WALKERS).run(
        SYSTEM + FIX + "\npartition yes 2 minimize 0 0 0 0" + RUN, **TWO
    )
    assert len(joined.table("HILLS")) == 8


@pytest.mark.parametrize("needy", [MAXENT, "LOAD FILE=own.so\n" + PLAIN])
def test_all_partitions_say_that_the_kernel_cannot_join_them(foreign, needy):
    assert give(foreign, PLAIN, needy).attempt(SYSTEM + FIX + RUN, **TWO).returncode != 0
    assert all("built with the MPI library of this LAMMPS" in log for log in logs(foreign))


def test_partitions_may_be_declared_independent(foreign):
    give(foreign, MAXENT, MAXENT).run(SYSTEM + FIX + "replicas no" + RUN, **TWO)
    assert (foreign.table("COLVAR.0")[-1, 2:] != foreign.table("COLVAR.1")[-1, 2:]).any()


def test_a_fix_that_only_one_partition_defines_runs_alone(joined):
    give(joined, PLAIN, LISTS).run(SYSTEM + f"partition yes 2 {FIX}\n" * 2 + RUN, **TWO)
    assert len(joined.table("COLVAR.1")) == 5
    assert logs(joined)[1].count("partition 0 has not defined its fix") == 2


@pytest.mark.parametrize("mistake", ["x: EXTRACV NAME=x\n", "RESTRAINT ARG=cn AT=1 KAPA=1\n"])
def test_a_failure_in_one_partition_ends_all(joined, mistake):
    give(joined, WALKERS, WALKERS + mistake)
    assert joined.attempt(SYSTEM + FIX + RUN, **TWO).returncode != 0
    assert "ERROR: Fix gpucoord b" in logs(joined)[1]


def test_walkers_resume_together_or_not_at_all(joined):
    grid = "WALKERS_MPI GRID_MIN=0 GRID_MAX=20 GRID_BIN=200 GRID_WFILE=grid GRID_WSTRIDE=10"
    first = WALKERS.replace("WALKERS_MPI", grid)
    give(joined, first, first).run(SYSTEM + FIX + RUN + "write_restart saved$w\nrun 40", **TWO)
    unbroken = {name: joined.table(name) for name in ["HILLS", "COLVAR.0", "COLVAR.1"]}
    again = "variable w world 0 1\nread_restart saved$w\nneigh_modify delay 0\n" + FIX + RUN
    later = first.replace("GRID_WFILE", "GRID_RFILE=grid GRID_WFILE")
    give(joined, later, later).run(again, **TWO)
    assert len(joined.table("after40.0.HILLS")) == 8
    for name, rows in unbroken.items():
        assert joined.table(name) == pytest.approx(rows, rel=1e-7)

    (joined.folder / "HILLS").unlink()
    give(joined, first, first).run(again, **TWO)
    assert all("PLUMED will start afresh" in log for log in logs(joined))


def test_a_restart_file_of_another_partition_cuts_none_of_its_files(joined):
    give(joined, PLAIN, PLAIN).run(SYSTEM + FIX + RUN + "write_restart saved$w\nrun 40", **TWO)
    fix = f"partition yes 1 {FIX} restart no\npartition yes 2 {FIX}"
    joined.run("read_restart saved0\n" + fix + RUN, **TWO)
    assert "may be of another partition" in logs(joined)[1]
    assert len(joined.table("bck.0.COLVAR.0")) == len(joined.table("bck.0.COLVAR.1")) == 9
