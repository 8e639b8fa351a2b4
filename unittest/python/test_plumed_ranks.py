"""The work that stays with PLUMED, shared among the ranks."""

import gzip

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
HILLS = "d: DISTANCE ATOMS=1,2\nMETAD ARG=d SIGMA=1 HEIGHT=1 PACE=5\n"
GRID = "GRID_MIN=0 GRID_MAX=2 GRID_BIN=200 GRID_WSTRIDE=5 "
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
        (PEER, "DUMPPROJECTIONS ARG=d FILE=p", "every rank would write the files of DUMPPROJ"),
        (PEER, "DRR ARG=d GRID_MIN=0 GRID_MAX=2", "every rank would write the files of DRR"),
        (PEER, "PRINT ARG=d FILE=d.gz", "the other ranks would overwrite d.gz"),
    ],
    ids=["other MPI", "ABMD", "projections", "DRR", "compressed"],
)
def test_the_log_says_why_one_rank_does_it(tmp_path, folder, line, reason):
    ours = Lammps(tmp_path, environment=with_plumed(folder))
    ours.write("plumed.dat", f"{HILLS}{line}\n")
    done = ours.attempt(argon() + FIX.format("gpucoord plumed") + "run 1", ranks=2)
    assert f"PLUMED runs on one rank, since {reason}" in done.stdout
    # conda-forge's PLUMED lacks that module.
    assert done.returncode == 0 or line.startswith("DRR")


def outputs(lammps):
    def contents(file):
        return gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()

    return {file.name: contents(file) for file in lammps.folder.glob("*out*")}


@pytest.mark.parametrize(
    ("lines", "is_shared"),
    [
        ("DUMPATOMS ATOMS=1-108 FILE=out.xtc\nDUMPATOMS ATOMS=1-9 FILE=out TYPE=trr", True),
        ("DUMPPROJECTIONS ARG=d FILE=out", False),
        ("PRINT ARG=d FILE=out.gz", False),
        ("METAD ARG=d SIGMA=1 HEIGHT=1 PACE=5 FILE=more " + GRID + "GRID_WFILE=out.gz", False),
    ],
    ids=["xtc and trr", "projections", "compressed rows", "compressed grid"],
)
def test_three_ranks_write_and_resume_the_files_of_one(tmp_path, lines, is_shared):
    runs = {n: Lammps(tmp_path / str(n), environment=with_plumed(PEER)) for n in (1, 3)}
    # The atoms stay, so that the files agree to the byte.
    fix = FIX.format("gpucoord plumed")
    for script in (
        argon() + fix + "run 10\nwrite_restart saved",
        f"read_restart saved\n{fix}run 10",
    ):
        for ranks, lammps in runs.items():
            lammps.write("plumed.dat", f"{HILLS}{lines}\n")
            output = lammps.run(script, ranks=ranks)
        assert (SHARED in output) == is_shared
        assert any(outputs(runs[1]).values()) and outputs(runs[3]) == outputs(runs[1])


def test_a_compressed_log_is_whole(tmp_path):
    ours = Lammps(tmp_path, environment=with_plumed(PEER))
    ours.write("plumed.dat", HILLS)
    fix = FIX.format("gpucoord plumed").replace("plumed.log", "out.gz")
    ours.run(argon() + fix + "run 1", ranks=2)
    assert b"Action METAD" in outputs(ours)["out.gz"]


def test_a_compressed_grid_that_is_only_read_is_no_obstacle(tmp_path):
    ours = Lammps(tmp_path, environment=with_plumed(PEER))
    script = argon() + FIX.format("gpucoord plumed") + "run 10"
    metad = "METAD ARG=d SIGMA=1 HEIGHT=1 PACE=5 FILE=more LABEL=m " + GRID
    ours.write("plumed.dat", HILLS + metad + "GRID_WFILE=grid.gz\n")
    ours.run(script)
    ours.write("plumed.dat", HILLS + metad.replace("WSTRIDE=5", "RFILE=grid.gz") + "\n")
    assert SHARED in ours.run(script, ranks=2)


def test_three_ranks_adapt_hills_to_the_gradients_of_our_sum(tmp_path, peer):
    ours = Lammps(tmp_path / "ours", environment=with_plumed(PEER))
    text = INPUT.splitlines()[1] + "\nMETAD ARG=cn SIGMA=0.02 ADAPTIVE=GEOM HEIGHT=1 PACE=4\n"
    for lammps, style, ranks in ((ours, "gpucoord plumed", 3), (peer, "plumed", 1)):
        lammps.write("plumed.dat", text)
        lammps.run(argon() + FIX.format(style) + DYNAMICS + "run 20" + finish(), ranks=ranks)
    assert SHARED in (ours.folder / "log.lammps").read_text()
    assert "Action COORDINATION" not in (ours.folder / "plumed.log").read_text()
    assert_same(ours, peer, "HILLS", "forces.txt", "pressure.txt")


def test_a_mistake_in_a_shared_input_ends_all_ranks(tmp_path):
    ours = Lammps(tmp_path, environment=with_plumed(PEER))
    ours.write("plumed.dat", INPUT + "PRINT ARG=absent FILE=other\n")
    output = ours.error(argon() + FIX.format("gpucoord plumed") + "run 1", ranks=2)
    assert "PLUMED says" in output and "absent" in output


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    ("line", "log", "writer"),
    [
        ("PRINT ARG=d FILE=sub/out", "log", "PRINT"),
        ("DUMPATOMS ATOMS=1-4 FILE=sub/out TYPE=xtc", "log", "DUMPATOMS"),
        (
            f"m: METAD ARG=d SIGMA=1 HEIGHT=1 PACE=5 FILE=h {GRID}GRID_WFILE=sub/out",
            "log",
            "METAD m",
        ),
        ("", "sub/out", "outfile"),
    ],
    ids=["rows", "xtc", "grid", "log"],
)
def test_an_output_needs_its_folder_by_the_first_run(tmp_path, line, log, writer, ranks):
    ours = Lammps(tmp_path, environment=with_plumed(PEER))
    ours.write("plumed.dat", f"{HILLS}{line}\n")
    script = argon() + FIX.format("gpucoord plumed").replace("plumed.log", log)
    output = ours.error(script + "run 5", ranks=ranks)
    assert f"{writer} can't make sub/out in its folder: No such file" in output
    ours.run(script + "shell mkdir sub\nrun 5", ranks=ranks)
    assert (ours.folder / "sub/out").stat().st_size > 0
