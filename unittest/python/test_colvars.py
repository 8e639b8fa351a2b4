"""fix gpucoord colvars against the fix colvars of the same LAMMPS."""

import re

import numpy as np
import pytest
from colvars_inputs import (
    APART,
    EABF,
    GRID,
    HILLS,
    ION,
    MD,
    METADYNAMICS,
    A,
    B,
    colvar,
    component,
    fix,
    harmonic,
    version_in,
)
from running import Lammps, argon, assert_same, finish

ABF = colvar("d", APART, GRID + "outputTotalForce on") + "abf {\ncolvars d\nfullSamples 2\n}\n"
STEERED = colvar("n", ION) + harmonic(
    "n", 3, "forceConstant 1\ntargetCenters 6\ntargetNumSteps 100\noutputAccumulatedWork on"
)
EVERY_FORM = [
    component("coordNum", A + "\natomNumbers 2 2", "indexGroup b", "expNumer 4\nexpDenom 14"),
    component("COORDNUM", A, B, "CutOff3 (3, -4, 5)\ncomponentCoeff 0.01\ncomponentExp 2"),
    component("coordNum", A, "atomNumbers 41 45 90", "group2CenterOnly on"),
    component("coordNum", A, "dummyAtom (1, 2, 30)"),
    component("selfCoordNum", B, rest="cutoff 3.5 # a comment\r"),
    component("groupCoord", "atomNumbers 1 2 3", "atomNumbers 3 70", "cutoff 6") + ION,
    f"linearCombination {{\n{component('groupCoord', 'atomNumbers 1', 'atomNumbers 2')}{APART}}}\n",
]
FORMS = "indexFile index.ndx\n" + "".join(
    colvar(f"v{k}", text) + harmonic(f"v{k}", 1, "forceConstant 0.005")
    for k, text in enumerate(EVERY_FORM)
)
NAMED = colvar("n", component("selfCoordNum", "name mine\n" + A)) + harmonic("n", 1)


@pytest.fixture
def stock(tmp_path):
    return Lammps(tmp_path / "stock")


def assert_same_files(first, second):
    """Every file of Colvars' has the same words, and numbers within 1e-7."""
    names = sorted(path.name for path in second.folder.glob("out.*"))
    assert "out.colvars.state" in names
    assert names == sorted(path.name for path in first.folder.glob("out.*"))
    for name in names:
        a, b = ((lammps.folder / name).read_text().split() for lammps in (first, second))
        for x, y in zip(a, b, strict=True):
            assert x == y or float(x) == pytest.approx(float(y), rel=1e-7, abs=1e-9), name


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("config", "said"),
    [
        (FORMS, "took over 5 coordNum"),
        (METADYNAMICS, "took over 1 coordNum"),
        (EABF, "took over 1 coordNum"),
        (STEERED + ABF, "took over 1 coordNum"),
        (NAMED, "selfCoordNum of colvar 'n' is left with Colvars: it has the keyword 'name'"),
    ],
    ids=["forms", "metadynamics", "eabf", "steered-abf", "left"],
)
def test_a_run_is_that_of_the_stock_fix(ours, stock, config, said, ranks):
    stock.run(f"{argon()}{MD}{fix(stock, config)}run 100{finish()}")
    assert said in ours.run(f"{argon()}{MD}{fix(ours, config)}run 100{finish()}", ranks=ranks)
    assert_same(ours, stock, "forces.txt")
    assert_same_files(ours, stock)


def test_forces_and_virial_are_those_of_our_own_restraint(ours, tmp_path):
    own = Lammps(tmp_path / "own")
    compute = "compute n A gpucoord group B r0 4 tolerance 0.01\n"
    own.run(f"{argon()}{MD}{compute}fix b all gpucoord harmonic c_n 0.02 9\nrun 50{finish()}")
    for text, keywords in [
        (component("coordNum", A, B, "tolerance 0.01\npairListFrequency 20"), "takeover all"),
        # The stock fix loses the force of a nested coordNum.
        (f"linearCombination {{\n{component('coordNum', A, B, 'tolerance 0.01')}}}\n", ""),
        ("gpucoord { compute n }\n", ""),
        ("gpucoord { compute n }\n", "c_n"),
    ]:
        bias = fix(ours, colvar("n", text) + harmonic("n", 9), keywords)
        ours.run(f"{argon()}{MD}{compute}{bias}run 50{finish()}")
        assert_same(ours, own, "forces.txt", "pressure.txt")


@pytest.mark.parametrize("by_restart_file", [False, True])
@pytest.mark.parametrize("config", [METADYNAMICS, EABF], ids=["metadynamics", "eabf"])
def test_a_state_passes_both_ways(ours, stock, config, by_restart_file):
    for lammps in (ours, stock):
        bias = fix(lammps, config, "output first")
        lammps.run(f"{argon()}{MD}{bias}run 50\nwrite_restart saved")
    for lammps, other in [(ours, "../stock"), (stock, "../ours")]:
        start = f"read_restart {other}/saved\n{MD}"
        bias = fix(lammps, config, "" if by_restart_file else f"input {other}/first")
        bias = bias if by_restart_file else bias.replace("fix b", "fix other")
        log = lammps.run(f"{start}{bias}run 50\nwrite_dump all custom forces.txt id fx fy fz")
        assert re.search(r'Restarted (metadynamics|abf) bias ".*" with step number 50', log)
    assert_same_files(ours, stock)


@pytest.mark.parametrize("config", [METADYNAMICS, EABF, STEERED], ids=["hills", "eabf", "work"])
def test_set_ups_and_trials_leave_no_history(ours, tmp_path, config):
    whole = Lammps(tmp_path / "whole")
    whole.run(f"{argon()}{MD}{fix(whole, config)}run 60{finish()}")
    # The minimiser evaluates forces, and moves nothing.
    still = "minimize 0 0 0 0\n"
    trials = "fix mc all widom 7 3 1 5 140 full_energy\n"
    runs = f"{still}run 20\nrun 0\n{still}{trials}run 40"
    ours.run(f"{argon()}{MD}{fix(ours, config)}{runs}{finish()}")
    assert_same(ours, whole, "forces.txt", "out.colvars.traj")


def test_a_minimiser_feels_the_bias(ours, stock):
    config = colvar("n", ION + APART) + harmonic("n", 3, "forceConstant 1")
    for lammps in (ours, stock):
        bias = fix(lammps, config) + "fix_modify b energy yes\n"
        lammps.run(f"{argon()}{bias}minimize 0 0 10 100{finish()}")
    assert_same(ours, stock, "forces.txt")


def test_a_script_can_add_a_variable(ours, stock):
    added = f'run 5\nfix_modify b config """\n{STEERED}"""\nrun 20{finish()}'
    stock.run(f"{argon()}{MD}{fix(stock, '')}{added}")
    assert "took over 1 coordNum" in ours.run(f"{argon()}{MD}{fix(ours, '')}{added}")
    assert_same(ours, stock, "forces.txt")


def test_takeover_none_leaves_all_to_colvars(ours, stock):
    stock.run(f"{argon()}{MD}{fix(stock, STEERED)}run 20{finish()}")
    bias = fix(ours, STEERED, "takeover none") + "fix_modify b virial no\n"
    log = ours.run(f"{argon()}{MD}{bias}run 20{finish()}")
    assert "took over" not in log
    assert_same(ours, stock, "forces.txt", "pressure.txt")
    assert np.abs(ours.table("out.colvars.traj")[:, 2]).max() > 0


@pytest.mark.parametrize(
    ("config", "keywords", "commands", "message"),
    [
        (NAMED, "takeover all", "", "can't be left with Colvars, but it has the keyword 'name'"),
        (colvar("n", component("coordNum", A, A)), "", "", "share a common atom"),
        (colvar("n", component("coordNum", A, B, "cutof 3")), "", "", '"cutof" is not supported'),
        (colvar("n", component("coordNum", A, "atomNumbers 999")), "", "", "there is no atom 999"),
        (colvar("n", component("distance", A, "atomNumbers 999")), "", "", "there is no atom 999"),
        (colvar("n", "gpucoord { compute x }\n"), "", "", "compute x does not exist"),
        (ABF, "", "run 1\nminimize 0 0 1 1\n", "abf bias 'abf1' can't act in a minimisation"),
        (NAMED, "", "fix c all gpucoord colvars none\n", "only one fix can run Colvars"),
        (NAMED, "tstat t", "", "tstat's fix t does not exist"),
        (NAMED, "tstat md", "", "tstat's fix md is not a thermostat"),
        (NAMED, "temp 3", "", "unknown keyword 'temp'"),
    ],
    ids=lambda value: value[-24:],
)
def test_an_error_names_its_cause(ours, config, keywords, commands, message):
    assert message in ours.error(f"{argon()}{MD}{fix(ours, config, keywords)}{commands}run 1")


def test_all_ranks_hear_of_one_absent_atom_among_many(ours):
    config = colvar("n", component("distance", A, "atomNumbersRange 60-108\natomNumbers 999"))
    assert "there is no atom 999" in ours.error(f"{argon()}{MD}{fix(ours, config)}run 1", ranks=3)


def test_walkers_share_their_samples(ours, stock):
    config = EABF.replace("fullSamples 2", "fullSamples 2\nshared on\nsharedFreq 10")
    for lammps in (ours, stock):
        start = (
            f"variable w world 1 2\n{argon(seed='$w')}{MD}{fix(lammps, config, 'output out.$w')}"
        )
        script = f"{start}run 40{finish('$w')}"
        lammps.run(script, ranks=2, switches=["-partition", "2x1"])
    assert_same(ours, stock, "forces1.txt", "forces2.txt", "out.1.count", "out.2.grad")


def test_respa_and_rerun_give_the_stock_files(ours, stock):
    for lammps in (ours, stock):
        start = f"{argon()}{MD}{fix(lammps, STEERED)}run_style respa 2 2\n"
        lammps.run(f"{start}dump d all atom 5 frames\nrun 20")
    assert_same_files(ours, stock)
    for lammps in (ours, stock):
        lammps.run(f"{argon()}{fix(lammps, STEERED)}rerun ../stock/frames dump x y z")
    assert_same(ours, stock, "out.colvars.traj")


def test_the_array_holds_the_variables(ours):
    vector = component("distanceVec", "atomNumbers 1", "atomNumbers 50")
    start = f"{argon()}{MD}{fix(ours, colvar('n', ION) + colvar('v', vector))}"
    entries = "f_b[1][1] f_b[2][1] f_b[2][2] f_b[2][3]"
    script = f"""{start}thermo_style custom step {entries}
fix rows all print 5 "$(step) $({entries.replace(" ", ") $(")})" file array.txt screen no
run 10
"""
    ours.run(script, ranks=2)
    rows = (ours.folder / "out.colvars.traj").read_text().translate(str.maketrans("(,)", "   "))
    expected = np.loadtxt(rows.splitlines())[:, [0, 1, 3, 4, 5]]
    np.testing.assert_allclose(ours.table("array.txt"), expected, rtol=1e-12)
    assert "colvar 'n' has size 1, but column 2" in ours.error(f"{start}run 0\nprint $(f_b[1][2])")


def test_fix_modify_fills_in_variables(ours, stock):
    config = colvar("n", ION) + harmonic("n", "${centre}", "forceConstant $(1/v_centre)")
    for lammps in (ours, stock):
        lammps.run(f"""{argon()}{MD}{fix(lammps, "", "unwrap 1")}variable centre equal 4
fix_modify b config \"\"\"\n{config}\"\"\"
fix_modify b config "colvarsTrajFrequency 2"
run 20{finish()}""")
    assert_same(ours, stock, "forces.txt")
    assert_same_files(ours, stock)


def test_tstat_is_looked_up_when_a_run_starts(ours, stock):
    # The extended variable's spring is kT over the square of its fluctuation.
    config = EABF.replace("extendedTemp 140\n", "")
    thermostat = "fix md all npt temp 140 150 400 iso 1 1 4000\n"
    runs = f"fix_modify b energy no virial no\nrun 20{finish()}"
    stock_runs = runs.replace(" virial no", "")
    stock.run(f"{argon()}{thermostat}{fix(stock, config, 'tstat md')}{stock_runs}")
    ours.run(f"{argon()}{fix(ours, config, 'tstat md')}{thermostat}{runs}")
    assert_same(ours, stock, "forces.txt", "out.colvars.traj")


@pytest.mark.parametrize(
    ("commands", "temperature"),
    [
        ("fix md all nvt temp 100 300 400\nrun 10\n", 100),
        ("fix md all nvt temp 100 100 400\nrun 10\nunfix md\n" + MD, 100),
        ("fix md all nvt temp 100 100 400\nrun 10\nfix md all nvt temp 200 200 400\n", 200),
        ("fix md all rigid/nvt group 2 A B temp 150 150 400\n", 150),
    ],
    ids=["ramp", "deleted", "redefined", "rigid"],
)
def test_colvars_has_the_thermostats_temperature(ours, commands, temperature):
    script = f"{argon()}{fix(ours, colvar('n', ION), 'tstat md')}{commands}run 1\n"
    log = ours.run(f"{script}print asking\nfix_modify b targettemperature")
    assert float(log.split("asking")[-1].split()[0]) == temperature


GRIDLESS = colvar("n", ION) + HILLS.replace(
    "hillWidth 2",
    "useGrids off\ngaussianSigmas 0.3\nwellTempered on\nbiasTemperature 500\noutputEnergy on",
)


def test_metadynamics_without_grids_is_the_sum_of_its_hills(ours):
    start = f"{MD}{fix(ours, GRIDLESS)}"
    ours.run(f"{argon()}{start}run 30\nwrite_restart saved")
    ours.run(f"read_restart saved\n{start}run 30")
    rows = ours.table("out.colvars.traj")
    assert rows[:, 0].tolist() == list(range(0, 61, 5))
    centres, heights = np.empty(0), np.empty(0)
    for step, value, force, energy in rows:
        if step > 0 and step % 10 == 0:
            here = heights @ np.exp(-((value - centres) ** 2) / 0.18)
            centres = np.append(centres, value)
            heights = np.append(heights, 0.1 * np.exp(-here / (0.0019872067 * 500)))
        hills = heights * np.exp(-((value - centres) ** 2) / 0.18)
        assert energy == pytest.approx(hills.sum(), abs=1e-5)
        assert force == pytest.approx(hills @ (value - centres) / 0.09, abs=1e-4)
    assert np.abs(rows[:, 2]).max() > 0.1


def test_opes_without_a_restart_frequency_is_an_error_and_no_crash(ours):
    opes = "opes_metad {\ncolvars n\nnewHillFrequency 5\nbarrier 2\ngaussianSigma 0.2\n}\n"
    script = argon() + MD + "fix t all langevin 140 140 100 1\n"
    script += "fix b all gpucoord colvars in.colvars tstat t\nrun 10"
    ours.write("in.colvars", "colvarsRestartFrequency 100\n" + colvar("n", ION) + opes)
    done = ours.attempt(script)
    if version_in(done.stdout) <= "2024-06-04":
        pytest.skip("the Colvars in LAMMPS 4Feb2025 has no OPES")
    assert done.returncode == 0, done.stdout[-1000:]
    ours.write("in.colvars", colvar("n", ION) + opes)
    assert "add colvarsRestartFrequency to in.colvars" in ours.error(script)


@pytest.mark.parametrize("takeover", ["auto", "none"])
def test_a_second_run_sees_a_box_that_changed_round_the_atoms(ours, takeover):
    config = colvar("n", ION) + harmonic("n", 3)
    line = fix(ours, config, f"takeover {takeover}")
    grow = "change_box all x delta 0 1 units box\n"
    energy = 'run 0\nprint "$(f_b)" append energies.txt\n'
    ours.run(argon() + line + energy + grow + energy)
    ours.run(argon() + grow + line + energy)
    before, after, afresh = ours.table("energies.txt")[:, 0]
    assert before != after == pytest.approx(afresh, rel=1e-12)
