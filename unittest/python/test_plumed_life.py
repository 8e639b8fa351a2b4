"""PLUMED's history across the ends of runs, restarts, minimisers and extra force calls."""

import shutil

import numpy as np
import pytest
from running import PEER, ROOT, Lammps, argon, assert_same, with_plumed

COMPUTE = "compute cn A gpucoord group B r0 4 cutoff 6.8\n"
FIX = "fix b all gpucoord plumed plumed.dat c_cn outfile plumed.log temp 140 "
NVE = "\nfix md all nve\n"
START = argon() + COMPUTE + FIX + NVE
METAD = "m: METAD ARG=cn SIGMA=0.5 HEIGHT=0.4 FMT=%24.12g "
GRID = "GRID_MIN=0 GRID_MAX=300 GRID_BIN=3000 GRID_WFILE=grid GRID_WSTRIDE=1000 "
PRINT = "\nPRINT ARG=cn FILE=COLVAR FMT=%.10f"
STATEFUL = (
    METAD
    + """PACE=5 BIASFACTOR=5 ACCELERATION
v: MOVINGRESTRAINT ARG=cn STEP0=0 AT0=70 KAPPA0=0.01 STEP1=40 AT1=80
PRINT ARG=m.acc,v.work FILE=COLVAR FMT=%.10f"""
)


def resume(file="saved"):
    return f"read_restart {file}\nneigh_modify delay 0\n{COMPUTE}{FIX} restart yes{NVE}"


def give(lammps, bias):
    lammps.write("plumed.dat", f"cn: EXTRACV NAME=cn\n{bias}\n")
    return lammps


@pytest.fixture
def whole(tmp_path, kernel):
    """For the unbroken run to compare with."""
    return Lammps(tmp_path / "whole", environment=kernel)


@pytest.mark.parametrize(("stride", "end"), [("", 30), ("STRIDE=5", 33)])
def test_a_halted_run_leaves_its_hills_and_grid(biased, whole, stride, end):
    bias = METAD + f"PACE=10 {GRID} {stride}" + PRINT
    halt = f"variable now equal step\nfix h all halt 1 v_now >= {end} error continue\n"
    copy = "run 500\nshell cp HILLS hills.seen\nshell cp grid grid.seen\nshell cp COLVAR rows.seen"
    give(biased, bias).run(START + halt + copy)
    give(whole, bias).run(START + "run 30")
    assert len(biased.table("hills.seen")) == 3
    assert len(biased.table("rows.seen")) == end + 1
    assert whole.table("grid")[:, 1].max() > 0.3
    np.testing.assert_array_equal(biased.table("grid.seen"), whole.table("grid"))


def test_stored_grids_are_those_of_one_long_run(biased, whole):
    bias = METAD + "PACE=5 STORE_GRIDS " + GRID.replace("WSTRIDE=1000", "WSTRIDE=20")
    give(biased, bias).run(START + "run 10\nwrite_restart saved\n" * 3)
    give(whole, bias).run(START + "run 20")
    assert (biased.folder / "grid").read_text().count("FIELDS") == 2
    np.testing.assert_allclose(biased.table("grid"), whole.table("grid"), atol=2e-9)


def test_rows_are_on_disk_though_no_action_is_active(biased):
    give(biased, PRINT + " STRIDE=10").run(START + "run 25\nshell cp COLVAR rows.seen")
    assert len(biased.table("rows.seen")) == 3


@pytest.mark.parametrize("ending", ["", "quit"])
def test_final_jobs_run(biased, ending):
    bias = """h: HISTOGRAM ARG=cn STRIDE=5 GRID_MIN=0 GRID_MAX=300 GRID_BIN=300 BANDWIDTH=2
DUMPGRID GRID=h FILE=histogram"""
    give(biased, bias).run(START + "run 20\n" + ending)
    assert biased.table("histogram")[:, 1].sum() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("pace", "ranks"),
    [("PACE=1", 1), ("PACE=1 GRID_MIN=0 GRID_MAX=300 GRID_BIN=3000", 3), ("PACE=3 STRIDE=3", 1)],
)
def test_a_killed_run_resumes_as_the_unbroken_one(biased, whole, pace, ranks):
    bias = METAD + pace + PRINT
    give(whole, bias).run(START + "run 60")
    # The run goes on after the restart file, and leaves a torn row.
    kill = 'restart 20 saved.*\nrun 20\nrestart 0\nrun 17 pre no\nshell "printf 0.3 >> HILLS"'
    give(biased, bias).run(START + kill)
    before = (biased.folder / "HILLS").read_text()
    output = biased.run(resume("saved.20") + "run 60 upto\nwrite_restart saved", ranks=ranks)
    assert "has been moved to after20.0.HILLS" in output
    assert before.endswith((biased.folder / "after20.0.HILLS").read_text())
    assert len(biased.table("after20.0.COLVAR")) == 17
    assert "WARNING: Fix" not in biased.run(resume() + "run 0")
    assert_same(biased, whole, "HILLS", "COLVAR", tolerance=1e-9)


def test_a_periodic_restart_file_is_whole_when_the_process_is_killed(biased):
    kill = """restart 20 saved.*\nrun 30\nshell 'kill -9 $PPID'"""
    assert give(biased, METAD + "PACE=1").attempt(START + kill).returncode == -9
    biased.run(resume("saved.20") + "run 5")
    np.testing.assert_allclose(biased.table("HILLS")[:, 0], np.arange(1, 26) * 0.0086)


def test_a_copied_folder_resumes_its_own_files(biased, whole):
    give(biased, METAD + f"PACE=5 {GRID}").run(START + "run 10\nwrite_restart saved\nrun 10")
    shutil.copytree(biased.folder, whole.folder, dirs_exist_ok=True)
    output = whole.run(resume() + "run 0")
    assert "grid is put back as it was at the restart file of step 10" in output
    assert (len(whole.table("HILLS")), len(biased.table("HILLS"))) == (2, 4)


def test_a_changed_input_acts_from_the_first_force_call(biased):
    give(biased, "RESTRAINT ARG=cn AT=0 SLOPE=4.184").run(START + "run 2\nwrite_restart saved")
    give(biased, "RESTRAINT ARG=cn AT=0 SLOPE=8.368")
    assert "slope 2.000" in biased.run(resume() + 'run 0\nprint "slope $(f_b[2]:%.3f)"')


def test_a_version_2_file_opens_whole(biased):
    hills = (ROOT / "unittest/data/v2.hills").read_text()
    biased.write("v2.hills", hills + "a later row")
    biased.write(
        "plumed.dat", "c: EXTRACV NAME=c\nMETAD ARG=c SIGMA=0.1 HEIGHT=1 PACE=5 FILE=v2.hills\n"
    )
    shutil.copy(ROOT / "unittest/data/v2.restart", biased.folder)
    output = biased.run("""read_restart v2.restart
compute c all gpucoord r0 1
fix b all gpucoord linear c_c 14
fix p all gpucoord plumed plumed.dat c_c restart yes
run 0
print "work $(f_b[3]:%.6f) bias $(f_p:%.6f)"
""")
    assert "work 7.000000 bias 2.000000" in output
    assert (biased.folder / "v2.hills").read_text() == hills
    assert (biased.folder / "after10.0.v2.hills").read_text() == "a later row"


@pytest.mark.parametrize(
    ("keywords", "runs"),
    [("", "run 40 every 2 NULL"), ("atoms yes", "run 20\nwrite_restart saved\nrun 0\nrun 20")],
)
def test_a_split_run_equals_a_whole_one(biased, whole, keywords, runs):
    bias = STATEFUL + ("\nd: DISTANCE ATOMS=1,9\nBIASVALUE ARG=d" if keywords else "")
    start = argon() + COMPUTE + FIX + keywords + NVE
    give(whole, bias).run(start + "run 40")
    assert "WARNING: Fix" not in give(biased, bias).run(start + runs, ranks=2)
    assert_same(biased, whole, "COLVAR", "HILLS", tolerance=1e-9)


@pytest.mark.parametrize("style", ["cg", "fire"])
def test_minimising_first_leaves_no_trace_and_the_timestep_open(biased, style):
    biased.write("HILLS", "from an earlier job")
    rest = f"min_style {style}\nminimize 0 0 30 60\nreset_timestep 0\ntimestep 2\nrun 10\n"
    output = give(biased, STATEFUL).run(START + rest)
    np.testing.assert_array_equal(biased.table("COLVAR")[-11], [0, 1, 0])
    assert biased.table("COLVAR")[-1, 0] == 0.02
    assert [f.read_text() for f in biased.folder.glob("bck.*.HILLS")] == ["from an earlier job"]
    assert "WARNING: Fix" not in output


SCAN = 'run 0\nprint "$(f_b[1])" append values\ndisplace_atoms A move 0.2 0 0 units box\n' * 3


@pytest.mark.parametrize("bias", ["", METAD + "PACE=1"])
def test_run_0_on_moved_atoms_writes_a_row_and_no_hill(biased, bias):
    give(biased, bias + PRINT).run(START + "run 0\n" + SCAN + "run 2")
    assert len(biased.table("COLVAR")) == 3 + 1 + 2
    np.testing.assert_allclose(biased.table("COLVAR")[:3, 1], biased.table("values")[:, 0])
    assert not bias or len(biased.table("HILLS")) == 2


def test_a_made_up_label_is_kept_and_the_missing_row_is_named(biased):
    bias = METAD.removeprefix("m: ") + "PACE=1\nPRINT ARG=*.bias FILE=COLVAR"
    assert "writes no row" in give(biased, bias).run(START + SCAN)
    assert (biased.folder / "HILLS").read_text() == ""
    assert "@1.bias" in (biased.folder / "COLVAR").read_text()


@pytest.mark.parametrize("how", ["", "every 7 NULL", "pre no every 7 NULL"])
def test_each_stop_ends_all_of_its_run_and_no_other(biased, how):
    basins = "BASIN_LL1=0.25 BASIN_UL1=0.3 BASIN_LL2=0.75 BASIN_UL2=0.8"
    runs = f'run 100 {how}\nprint "$(step)" append steps\n' * 3
    give(biased, f"t: TIME\nCOMMITTOR ARG=t STRIDE=10 {basins}").run(START + runs)
    assert list(biased.table("steps")[:, 0]) == [30, 90, 190]


def test_what_needs_derivatives_by_atom_is_refused(biased):
    bias = "f: COMBINE ARG=cn PERIODIC=NO\nMETAD ARG=f ADAPTIVE=GEOM SIGMA=1 HEIGHT=1 PACE=5"
    assert "ADAPTIVE=GEOM needs derivatives by atom" in give(biased, bias).error(START + "run 1")


def test_energy_may_be_printed_after_a_thermostat(biased):
    script = argon() + "fix l all langevin 140 140 100 5\n" + COMPUTE + FIX + "atoms yes\nrun 2"
    give(biased, "e: ENERGY\nPRINT ARG=e FILE=COLVAR").run(script)
    assert len(biased.table("COLVAR")) == 3


def test_a_point_beside_fit_to_template_gets_a_warning(biased):
    atom = "ATOM  {:5d}  X   RES A   1    {:8.3f}   0.000   0.000  1.00  1.00\n"
    biased.write("template.pdb", atom.format(1, 0) + atom.format(2, 3) + "END\n")
    give(biased, "FIT_TO_TEMPLATE REFERENCE=template.pdb TYPE=SIMPLE")
    point = "compute cn all gpucoord point 1 1 1 r0 4\n"
    assert "FIT_TO_TEMPLATE moves only" in biased.run(argon() + point + FIX + "atoms yes\nrun 0")
    assert "WARNING: Fix" not in biased.run(argon() + COMPUTE + FIX + "atoms yes\nrun 0")


def test_a_missing_module_is_named(ours):
    ours.environment = with_plumed(PEER)
    give(ours, "OPES_METAD ARG=cn PACE=5 BARRIER=20")
    assert "needs PLUMED's opes module" in ours.error(START + "run 0")


def test_a_compute_is_in_the_wildcard_even_if_the_fix_does_not_list_it(biased):
    script = START.replace("c_cn ", "") + 'run 0\nprint "$(f_b[1])" file value'
    give(biased, "t: TIME\nPRINT ARG=* FILE=COLVAR").run(script)
    assert (biased.folder / "COLVAR").read_text().startswith("#! FIELDS time cn t\n")
    assert biased.table("COLVAR")[0, 1] == pytest.approx(biased.table("value").item(), abs=1e-6)
