"""fix gpucoord colvars against the fix colvars of the same LAMMPS."""

import re

import numpy as np
import pytest
from running import Lammps, argon, assert_same, finish

A, B = "atomNumbersRange 1-40", "atomNumbersRange 41-108"
MD = "fix md all nve\n"
HEAD = "colvarsTrajFrequency 5\n"


def component(kind, first, second="", rest=""):
    groups = f"group1 {{\n{first}\n}}\n" + (f"group2 {{\n{second}\n}}\n" if second else "")
    return f"{kind} {{\n{groups}{rest}\n}}\n"


def colvar(name, components, rest=""):
    return f"colvar {{\nname {name}\noutputAppliedForce on\n{rest}\n{components}}}\n"


def harmonic(name, centre, rest="forceConstant 0.02"):
    return f"harmonic {{\ncolvars {name}\ncenters {centre}\noutputEnergy on\n{rest}\n}}\n"


ION = component("coordNum", "atomNumbers 1", B, "cutoff 5")
APART = component("distance", "atomNumbers 1 3", "atomNumbers 50")
GRID = "width 0.1\nlowerBoundary 0\nupperBoundary 12\n"
HILLS = "metadynamics {\ncolvars n\nhillWeight 0.1\nhillWidth 2\nnewHillFrequency 10\n}\n"
METADYNAMICS = colvar("n", ION, GRID) + HILLS
EXTENDED = "extendedLagrangian on\nextendedFluctuation 0.1\nextendedTemp 140\n"
EABF = colvar("n", ION, GRID + EXTENDED) + "abf {\ncolvars n\nfullSamples 2\n}\n"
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


def fix(lammps, config, keywords=""):
    lammps.write("bias.colvars", HEAD + config)
    lammps.write("index.ndx", "[ b ]\n" + " ".join(map(str, range(108, 40, -2))) + "\n")
    word = "" if lammps.folder.name == "stock" else "gpucoord "
    return f"fix b all {word}colvars bias.colvars {keywords}\n"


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
    log = ours.run(f"{argon()}{MD}{fix(ours, STEERED, 'takeover none')}run 20{finish()}")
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
        (NAMED, "temp 3", "", "unknown keyword 'temp'"),
    ],
    ids=lambda value: value[-24:],
)
def test_an_error_names_its_cause(ours, config, keywords, commands, message):
    assert message in ours.error(f"{argon()}{MD}{fix(ours, config, keywords)}{commands}run 1")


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


def test_opes_without_a_restart_frequency_is_an_error_and_no_crash(ours):
    opes = "opes_metad {\ncolvars n\nnewHillFrequency 5\nbarrier 2\ngaussianSigma 0.2\n}\n"
    script = argon() + MD + "fix t all langevin 140 140 100 1\n"
    script += "fix b all gpucoord colvars in.colvars tstat t\nrun 10"
    ours.write("in.colvars", "colvarsRestartFrequency 100\n" + colvar("n", ION) + opes)
    done = ours.attempt(script)
    if "4 Feb 2025" in done.stdout:
        pytest.skip("the Colvars in LAMMPS 4Feb2025 has no OPES")
    assert done.returncode == 0, done.stdout[-1000:]
    ours.write("in.colvars", colvar("n", ION) + opes)
    assert "add colvarsRestartFrequency to in.colvars" in ours.error(script)
