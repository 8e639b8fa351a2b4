"""The takeover compares its sums with the loaded PLUMED's own, and the log tells all that it knows."""

import re

import numpy as np
import pytest
from running import PEER, Lammps, argon, assert_same, finish, with_plumed

FIX = "fix b all gpucoord plumed plumed.dat outfile plumed.log"
BELL = "SWITCH={GAUSSIAN R_0=0.3}"
ION = f"c: COORDINATION GROUPA=1 GROUPB=2-108 {BELL}\n"
PULL = "RESTRAINT ARG=c AT=0 SLOPE=1\nPRINT ARG=c FILE=COLVAR FMT=%.12g\n"
on_2_9 = pytest.mark.parametrize("kernel", ["2.9"], indirect=True)
on_2_10 = pytest.mark.parametrize("kernel", ["2.10"], indirect=True)


def lattice(cells, boundary="p p p"):
    return f"""units real
boundary {boundary}
lattice fcc 5.7
region r block 0 {cells} 0 {cells} 0 {cells}
create_box 1 r
create_atoms 1 box
mass 1 40
"""


def dilute(*places):
    atoms = "".join(f"create_atoms 1 single {x} {y} {z}\n" for x, y, z in places)
    return f"units real\nregion r block 0 90 0 90 0 90\ncreate_box 1 r\n{atoms}mass 1 40\n"


def log_of(lammps, text, system=None, keywords="", **options):
    lammps.write("plumed.dat", text)
    return lammps.run((system or argon()) + FIX + keywords + "\nrun 0\n" + finish(), **options)


@on_2_10
@pytest.mark.parametrize(
    ("change", "system", "sum_line", "ranks"),
    [
        ("scaled", argon(), ION, 2),
        ("skewed", lattice(3), ION, 1),
        ("scaled", lattice(16), f"c: COORDINATION GROUPA=1-8000 GROUPB=8001-16384 {BELL}\n", 1),
        ("scaled", dilute((1, 1, 1), (40, 40, 40)), ION.replace("2-108", "2"), 1),
    ],
    ids=["liquid", "perfect_lattice", "too_large_to_compare_whole", "no_pair_in_reach"],
)
def test_a_loaded_copy_that_differs_stays(biased, plugin_for, change, system, sum_line, ranks):
    text = plugin_for(biased) + sum_line + PULL
    biased.environment = biased.environment | {"CHANGE": change}
    if "40 40 40" in system:
        text = text.replace("R_0=0.3", "R_0=0.3 D_MAX=2")
    biased.write("plumed.dat", text)
    refusal = biased.error(system + FIX + " takeover all\nrun 0", ranks=ranks)
    numbers = re.search(r"\(c\) stays with PLUMED: .* c is (\S+) and ours (\S+)", refusal).groups()
    if change == "scaled":
        np.testing.assert_allclose(float(numbers[0]) / float(numbers[1]), 1.001, rtol=1e-6)
    if ranks > 1:
        assert "stays with PLUMED" in log_of(biased, text, ranks=ranks)
        theirs = Lammps(biased.folder / "none", environment=biased.environment)
        log_of(theirs, text, keywords=" takeover none")
        assert_same(biased, theirs, "COLVAR", "forces.txt", tolerance=1e-12)


@on_2_10
@pytest.mark.parametrize("change", ["none", "weak"])
def test_a_loaded_copy_with_the_same_value_is_taken_over(biased, plugin_for, change):
    text = plugin_for(biased) + ION + PULL
    biased.environment = biased.environment | {"CHANGE": change}
    log = log_of(biased, text, keywords=" takeover all")
    assert "(c) agrees with PLUMED's own in value and gradient, on the first frame" in log
    assert ("exerts the slope of its value, which PLUMED's force is not" in log) == (
        change == "weak"
    )


def test_what_a_loaded_action_takes_stays(biased, plugin_for):
    text = plugin_for(biased) + "far: DISTANCES GROUP=1-5 MEAN\n"
    text += "d: DISTANCES GROUP=1-9 MEAN\ntwice: COMBINE ARG=d.mean COEFFICIENTS=2 PERIODIC=NO\n"
    text += "s: STRANGER ARG=twice\nPRINT ARG=s,far.mean FILE=COLVAR\n"
    biased.write("plumed.dat", text)
    # By the second definition, PLUMED 2.9 may count the plugin's action among its own.
    log = biased.run(argon() + f"{FIX}\nrun 0\nunfix b\n" * 2)
    assert log.count("(d) stays with PLUMED: STRANGER s may come from a LOAD") == 2
    assert log.count("DISTANCES (far) is taken over") == 2


def test_the_check_leaves_no_trace(biased):
    text = ION + "m: METAD ARG=c SIGMA=1 HEIGHT=1 PACE=2\n" + PULL
    theirs = Lammps(biased.folder.parent / "none", environment=biased.environment)
    for lammps, keywords in ((biased, ""), (theirs, " takeover none")):
        lammps.write("plumed.dat", text)
        lammps.run(argon() + FIX + keywords + "\nfix md all nve\nrun 10\n" + finish())
    assert sorted(f.name for f in biased.folder.iterdir()) == sorted(
        f.name for f in theirs.folder.iterdir()
    )
    assert_same(biased, theirs, "HILLS", "COLVAR", "forces.txt")


@on_2_9
def test_a_site_without_neighbours_counts_and_the_log_says_so(biased):
    text = "c: COORDINATIONNUMBER SPECIESA=1,2 SPECIESB=3 SWITCH={EXP R_0=0.2 D_MAX=0.5 NOSTRETCH} MEAN\n"
    system = dilute((5, 5, 5), (50, 50, 50), (5, 5, 7))
    log = log_of(biased, text + "PRINT ARG=c.mean FILE=COLVAR FMT=%.12g\n", system, " takeover all")
    np.testing.assert_allclose(biased.table("COLVAR")[0, 1], np.exp(-1) / 2, rtol=1e-11)
    assert re.search(r"WARNING.*\(c\) counts a site that has no neighbour as a zero", log)
    theirs, ours = re.search(r"known difference.* c.mean is (\S+) and ours (\S+)", log).groups()
    np.testing.assert_allclose(float(theirs), 2 * float(ours))


@pytest.mark.parametrize(
    ("kernel", "text", "warning"),
    [
        ("2.9", ION, None),
        ("2.9", ION.replace("\n", " NLIST NL_CUTOFF=1 NL_STRIDE=5\n"), "pairs on every step"),
        ("2.9", ION.replace("GAUSSIAN", "COSINUS D_0=0.2"), "which PLUMED's force is not"),
        ("2.9", "c: DISTANCES GROUP=1-9 MIN={BETA=5000}\n", "however sharp its MIN"),
        ("2.10", "c: DISTANCES GROUPA=1-5 GROUPB=4-9 MEAN\n", "from an atom to itself"),
        ("2.10", "c: DISTANCES GROUPA=1-3 GROUPB=4-9 MEAN\n", None),
        ("2.10", "c: DISTANCES GROUP=1-3 MEAN\nPRINT ARG=* FILE=all\n", "only the reductions"),
    ],
    indirect=["kernel"],
)
def test_each_difference_that_a_file_can_meet_has_a_warning(biased, text, warning):
    log = log_of(biased, text, keywords=" takeover all")
    warnings = re.findall(r"WARNING: Fix gpucoord b: .*", log)
    assert any(warning in line for line in warnings) if warning else not warnings


@on_2_9
@pytest.mark.parametrize(
    ("text", "is_costly"),
    [
        ("x: ZANGLES GROUPA=1-2 GROUPB=3-4 MEAN", True),
        ("x: ANGLES GROUP=1-5 MEAN", True),
        ("x: XDISTANCES GROUP=1-9 MEAN", True),
        ("g: GROUP ATOMS=1-30\nx: NOT_YET_INVENTED CENTER=g", True),
        ("x: GYRATION ATOMS=1-100\ny: DISTANCES ATOMS1=1,2 ATOMS2=3,4 MEAN", False),
    ],
)
def test_takeover_all_refuses_any_costly_sum_that_stays(biased, text, is_costly):
    biased.write("plumed.dat", text + "\n")
    done = biased.attempt(argon() + FIX + " takeover all\nrun 0")
    assert done.returncode == is_costly
    assert ("(x) stays with PLUMED" in done.stdout) == is_costly
    if "ZANGLES" in text:
        assert "ZANGLES (x) stays with PLUMED: we have no such" in log_of(biased, text + "\n")


@on_2_9
def test_the_run_ends_with_what_stayed_and_its_share_of_the_time(biased):
    biased.write("plumed.dat", ION + "x: ANGLES GROUP=1-30 MEAN\nPRINT ARG=c,x.mean FILE=COLVAR\n")
    log = biased.run(argon() + FIX + "\nfix md all nve\nrun 5")
    share = re.search(r"PLUMED took (\S+)% of the time, and still computes ANGLES \(x\)\n", log)
    assert 0 < float(share[1]) <= 100
    assert "still computes" not in log_of(biased, ION + PULL, keywords="\nrun 5")


def test_a_bare_r0_means_what_the_version_says_whichever_modules_it_has(biased):
    text = "".join(
        f"q{k}: Q6 SPECIES=1-108 R_0=0.3 {nn} MEAN\n" for k, nn in enumerate(["", "NN=6", "NN=12"])
    )
    log = log_of(biased, text + "PRINT ARG=q0.mean,q1.mean,q2.mean FILE=COLVAR FMT=%.12g\n")
    _, bare, six, twelve = biased.table("COLVAR")[0]
    is_2_9 = biased.environment == with_plumed(PEER)
    assert six != twelve and bare == (twelve if is_2_9 else six)
    assert "Q6 (q0, q1, q2) is not checked: this PLUMED lacks Q6" in log
    powers = "nn 12 mm 24 cutoff 7.83047" if is_2_9 else "nn 6 mm 12 cutoff 20.4388"
    assert (
        "q0.mean is the mean of [2], where [1] is 108 atoms; [2] is q6 times 1.01711 of [1] with "
        f"[1] by {{rational r0 3 {powers} stretched}}"
    ) in log


def test_each_replica_checks_its_own_sum(biased):
    text = "c: COORDINATION GROUPA=@replicas:1,2 GROUPB=3-108 R_0=@replicas:0.3,0.4\n"
    log_of(biased, text, ranks=2, switches=["-partition", "2x1"])
    for replica in (0, 1):
        log = (biased.folder / f"log.lammps.{replica}").read_text()
        assert "(c) agrees with PLUMED's own in value and gradient" in log
        assert f"r0 {3 + replica} " in log and f"pairs of atom {1 + replica} with" in log
