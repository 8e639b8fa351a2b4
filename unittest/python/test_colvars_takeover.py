"""The takeover's check of itself, and what the log says of it."""

import re
import subprocess

import pytest
from colvars_inputs import APART, ION, MD, A, B, colvar, component, fix, harmonic, version_in
from running import Lammps, argon, assert_same, finish

RESTRAINED = colvar("n", ION) + harmonic("n", 3)
MATCHES = "Its value and gradient match Colvars' own on "

# Loaded ahead of LAMMPS, these stand in for a Colvars that differs from the one that we know.
OTHER_DISTANCES = """
struct Vector { double x, y, z; };
extern "C" Vector stock(const Vector &, const Vector &)
    asm("_ZN12colvarmodule17position_distanceERKNS_7rvectorES2_");
Vector stock(const Vector &a, const Vector &b) { return {b.x - a.x, b.y - a.y, b.z - a.z}; }
"""
OTHER_GRADIENTS = """
extern "C" void stock() asm("_ZN6colvar13groupcoordnum14calc_gradientsEv");
void stock() {}
"""


def with_other_colvars(folder, source):
    library = folder / "other.so"
    command = ["c++", "-shared", "-fPIC", "-x", "c++", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    return {"LD_PRELOAD": str(library)}


def test_the_log_gives_each_definition_and_what_was_checked(ours):
    centres = component("groupCoord", "atomNumbers 1 2", "atomNumbers 70", "expNumer 4")
    log = ours.run(f"{argon()}{fix(ours, RESTRAINED + colvar('g', centres))}run 0", ranks=2)
    assert (
        "coordNum of colvar 'n' is the sum of {rational r0 5 nn 6 mm 12 cutoff none} over the pairs "
        f"of atom 1 with 68 atoms. {MATCHES}all its 69 atoms"
    ) in log
    assert re.search(rf"groupCoord of colvar 'g' .* nn 4 .*mass centre.* {MATCHES}all its 3", log)
    assert "WARNING: Fix gpucoord" not in log


def test_a_large_variable_is_checked_on_a_few_hundred_atoms(ours):
    many = "atomNumbersRange 1-6000"
    parts = [
        component("selfCoordNum", many, rest="tolerance 0.01"),
        component("coordNum", "atomNumbersRange 6001-6912", many, "group2CenterOnly on"),
        component("coordNum", many, "dummyAtom (30, 40, 50)", "cutoff3 (3, 4, 5)"),
    ]
    config = "".join(colvar(f"v{k}", text) for k, text in enumerate(parts))
    log = ours.run(f"{argon()}replicate 4 4 4\n{fix(ours, config, 'takeover all')}run 0")
    counts = [int(count) for count in re.findall(MATCHES + r"(?:all its )?(\d+)", log)]
    assert len(counts) == 3 and counts[0] == 300


@pytest.mark.parametrize(
    ("source", "text", "what"),
    [
        (OTHER_DISTANCES, ION, "value"),
        (OTHER_GRADIENTS, component("groupCoord", "atomNumbers 1", "atomNumbers 2"), "steepest"),
    ],
    ids=["value", "gradient"],
)
def test_a_component_that_differs_stays_with_colvars(tmp_path, source, text, what):
    environment = with_other_colvars(tmp_path, source)
    ours, stock = (Lammps(tmp_path / name, environment=environment) for name in ("ours", "stock"))
    config = colvar("n", text) + harmonic("n", 3)
    stock.run(f"{argon()}{MD}{fix(stock, config)}run 5{finish()}")
    log = ours.run(f"{argon()}{MD}{fix(ours, config)}run 5{finish()}")
    numbers = rf"its {what}.* is (\S+) in Colvars and (\S+) here"
    found = re.search("is left with Colvars: on a shaken copy of the atoms, " + numbers, log)
    assert found and float(found[1]) != pytest.approx(float(found[2]), rel=1e-3)
    assert_same(ours, stock, "forces.txt")
    assert re.search(numbers, ours.error(f"{argon()}{fix(ours, config, 'takeover all')}run 0"))


def test_the_check_leaves_no_atoms_with_colvars(ours):
    bias = fix(ours, RESTRAINED + colvar("d", APART))
    log = ours.run(f"{argon()}{bias}run 0\nprint asking\nfix_modify b getatomids")
    assert log.split("asking")[-1].split()[:4] == ["1", "3", "50", "Total"]


TILT = "change_box all triclinic xy final 5\n"
SHORT = component("coordNum", A, B, "tolerance 0.05\npairListFrequency 1")


@pytest.mark.parametrize(
    ("commands", "text", "warnings"),
    [
        ("", component("coordNum", A, B, "tolerance 0.01"), ["every pairListFrequency steps"]),
        ("", f"linearCombination {{\n{ION}}}\n", ["inside another component"]),
        (TILT, ION, ["takes its nearest image"]),
        (TILT, SHORT, []),
    ],
    ids=["tolerance", "nested", "tilted", "short"],
)
def test_a_difference_that_the_file_can_meet_is_a_warning(ours, commands, text, warnings):
    log = ours.run(f"{argon()}{commands}{fix(ours, colvar('n', text), 'takeover all')}run 0")
    assert MATCHES in log
    said = re.findall(r"WARNING: Fix gpucoord b: (.*)", log)
    if "tolerance" in text and version_in(log) < "2025-08-22":
        warnings = [*warnings, "would be too small"]
    assert len(said) == len(warnings)
    assert all(part in line for part, line in zip(warnings, said, strict=True))


@pytest.mark.parametrize("ranks", [1, 3])
def test_hydrogen_bonds_and_inverse_distances_are_taken_over(ours, tmp_path, ranks):
    stock = Lammps(tmp_path / "stock")
    bonds = (
        "hBond {\nacceptor 1\ndonor 2\n}\nhBond {\nacceptor 9\ndonor 5\ncutoff 6\nexpDenom 10\n}\n"
    )
    config = colvar("h", bonds) + harmonic("h", 2, "forceConstant 3")
    for name, rest in (("six", ""), ("two", "exponent 2\ncomponentCoeff 0.5")):
        config += colvar(name, component("distanceInv", A, B, rest)) + harmonic(
            name, 1, "forceConstant 9"
        )
    stock.run(f"{argon()}{MD}{fix(stock, config)}run 30{finish()}")
    log = ours.run(f"{argon()}{MD}{fix(ours, config, 'takeover all')}run 30{finish()}", ranks=ranks)
    assert "took over 2 distanceInv" in log and "took over 2 hBond" in log
    assert log.count(MATCHES) == 4
    assert_same(ours, stock, "forces.txt", "out.colvars.traj")


def test_every_sum_over_pairs_that_stays_is_named(ours):
    kind = "distancePairs"
    text = f"linearCombination {{\n{component(kind, A, B)}}}\n"
    config = colvar("s", text) + colvar("one", component(kind, "atomNumbers 1", "atomNumbers 2"))
    log = ours.run(f"{argon()}{fix(ours, config + colvar('d', APART))}run 0")
    assert re.findall(r"b: (.*) is left with Colvars: (.*?),", log) == [
        (f"{kind} of colvar 's'", "it goes through 2720 pairs")
    ]
    refusal = ours.error(f"{argon()}{fix(ours, config, 'takeover all')}run 0")
    assert f"with 'takeover all', {kind} of colvar 's' can't be left" in refusal
