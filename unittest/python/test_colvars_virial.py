"""The virial of the components that stay with Colvars, against the energy under a strain."""

import numpy as np
import pytest
from colvars_inputs import MD, colvar, fix, harmonic, version_in
from running import argon, finish

LOW = np.array([-2.0, 1.0, 3.0])
EDGES = np.array([[11.0, 2.0, -1.5], [0, 12.0, 2.5], [0, 0, 13.0]])  # In the columns.
FIXED_POINT = np.array([1.0, 2.0, 4.0])
STRAINS = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
STEP = 1e-6
random = np.random.default_rng(3)
ATOMS = LOW + random.uniform(0.02, 0.98, (12, 3)) @ EDGES.T
IMAGES = random.integers(-2, 3, (12, 3))
CHARGES = random.uniform(-1, 1, 12)
REFERENCE = " ".join(f"({x}, {y}, {z})" for x, y, z in random.uniform(-9, 9, (4, 3)))

P, Q, R, S = (f"atomNumbers {ids}" for ids in ("1 2", "3 4 5", "6", "7 8"))
MANY, OTHERS = "atomNumbersRange 1-6", "atomNumbersRange 7-12"
DUMMY = "dummyAtom (3, 25, -4)"
FIT = f"centerToReference on\nrotateToReference on\nrefPositions {REFERENCE}\n"
FITTED = f"{P}\n{FIT}fittingGroup {{ atomNumbers 9 10 11 12 }}"


def part(kind, *groups, rest="", **named):
    named |= {f"group{k + 1}": group for k, group in enumerate(groups)}
    blocks = "".join(f"{key} {{\n{text}\n}}\n" for key, text in named.items())
    return f"{kind} {{\n{blocks}{rest}\n}}\n"


def combined(*parts, rest=""):
    return f"linearCombination {{\n{rest}\n{''.join(parts)}}}\n"


SCALED = "componentCoeff 0.3\ncomponentExp 2"
# Each component, and the centre of its restraint.
CASES = {
    "distance": (part("distance", P, Q), 1),
    "no images": (part("distance", P, Q, rest="forceNoPBC on"), 1),
    "to a dummy": (part("distance", DUMMY, Q), 1),
    "shared atoms": (part("distance", MANY, "atomNumbers 6 7"), 1),
    "fitted": (part("distance", FITTED, DUMMY), 1),
    "distanceZ": (part("distanceZ", main=P, ref=Q, rest="axis (1, 2, 3)"), 20),
    "height": (part("distanceZ", main=P, ref=DUMMY), 20),
    "distanceXY": (part("distanceXY", main=P, ref=Q, ref2=S), 20),
    "distanceVec": (part("distanceVec", P, Q), "(9, -20, 2)"),
    "angle": (part("angle", P, Q, S), 10),
    "angle at a dummy": (part("angle", P, DUMMY, S), 10),
    "dipoleAngle": (part("dipoleAngle", Q, P, S), 10),
    "dihedral": (part("dihedral", P, Q, R, S), 10),
    "distanceInv": (part("distanceInv", MANY, OTHERS, rest="exponent 4"), 1),
    "distancePairs": (part("distancePairs", P, S), "(1, 2, 3, 4)"),
    "coordNum": (part("coordNum", MANY, OTHERS), 1),
    "ellipsoid": (part("coordNum", MANY, OTHERS, rest="cutoff3 (4, 5, 6)"), 1),
    "round a centre": (part("coordNum", MANY, S, rest="group2CenterOnly on"), 9),
    "round a dummy": (part("coordNum", MANY, DUMMY), 9),
    "selfCoordNum": (part("selfCoordNum", MANY), 9),
    "groupCoord": (part("groupCoord", P, Q, rest="cutoff 6"), 9),
    "hBond": (part("hBond", rest="acceptor 1\ndonor 7\ncutoff 6"), 9),
    "gyration": (part("gyration", atoms=MANY), 1),
    "rmsd": (part("rmsd", atoms="atomNumbers 1 2 3 4", rest=f"refPositions {REFERENCE}"), 1),
    "cartesian": (part("cartesian", atoms=R), "(1, 2, 3)"),
    "polynomial": (part("distance", P, Q, rest=SCALED) + part("distance", P, S), 1),
    "nested": (
        combined(
            part("distanceInv", P, S, rest=SCALED),
            combined(part("distance", P, Q, rest="componentCoeff -2"), rest=SCALED),
        ),
        1,
    ),
}


def frame(strain):
    """A barostat stretches about its fixed point, and shears about the box's lower corner."""

    def moved(x):
        return x + np.diag(strain) * (x - FIXED_POINT) + (x - LOW) @ np.triu(strain, 1).T

    low, edges = moved(LOW), (np.eye(3) + strain) @ EDGES
    bounds = " ".join(f"{low[k]:.17g} {low[k] + edges[k, k]:.17g}" for k in range(3))
    tilts = " ".join(f"{edges[pair]:.17g}" for pair in STRAINS[3:])
    lines = [
        "clear\nunits real\natom_style charge\natom_modify map array",
        f"region box prism {bounds} {tilts}\ncreate_box 2 box\nmass 1 12\nmass 2 35",
    ]
    for k, (x, image) in enumerate(zip(moved(ATOMS), IMAGES, strict=True)):
        lines.append(f"create_atoms {1 + k % 2} single {' '.join(f'{v:.17g}' for v in x)}")
        lines.append(f"set atom {k + 1} charge {CHARGES[k]} image {' '.join(map(str, image))}")
    fixed = " ".join(map(str, FIXED_POINT))
    lines.append(
        f"pair_style zero 2\npair_coeff * *\nfix md all nph tri 1 1 1000 ptemp 1 fixedpoint {fixed}"
    )
    return "\n".join(lines) + "\n"


def virials_and_slopes(lammps, cases, keywords, ranks=1):
    """Each restraint has a run of its own, since a run has one pressure."""
    script = ""
    for k, (text, centre) in enumerate(cases):
        lammps.write(f"{k}.colvars", colvar("v", text) + harmonic("v", centre))
        for pair, size in [((0, 0), 0)] + [(p, s) for p in STRAINS for s in (STEP, -STEP)]:
            strain = np.zeros((3, 3))
            strain[pair] = size
            virial = " ".join(f"$(c_p[{n + 1}]*vol/68568.415)" for n in range(6))
            script += f"""{frame(strain)}fix b all gpucoord colvars {k}.colvars output "" {keywords}
compute p all pressure NULL fix
thermo_style custom step c_p[*]
run 0 post no
print "$(f_b) {virial}" append results.txt
"""
    lammps.run(script, ranks=ranks, switches=["-screen", "none"])
    rows = lammps.table("results.txt").reshape(len(cases), 13, 7)
    return rows[:, 0, 1:], (rows[:, 2::2, 0] - rows[:, 1::2, 0]) / (2 * STEP)


@pytest.mark.parametrize(
    ("names", "keywords", "ranks"),
    [(list(CASES), "", 1), (["distance", "dihedral"], "unwrap no", 1), (["to a dummy"], "", 2)],
    ids=["all", "wrapped", "ranks"],
)
def test_the_virial_is_the_slope_under_a_strain(ours, names, keywords, ranks):
    cases = [CASES[name] for name in names]
    virials, slopes = virials_and_slopes(ours, cases, f"takeover none {keywords}", ranks)
    for name, virial, slope in zip(names, virials, slopes, strict=True):
        size = np.abs(slope).max()
        assert size > 1e-3, name
        np.testing.assert_allclose(virial, slope, atol=1e-6 * size, err_msg=name)


@pytest.mark.parametrize(
    ("case", "mended_on"),
    [
        ((part("distanceDir", P, Q), "(1, 0, 0)"), "2024-10-11"),
        ((part("distanceVec", FITTED, Q), "(1, 2, 3)"), "2024-10-15"),
        ((part("coordNum", MANY, OTHERS, rest="tolerance 0.02"), 1), "2025-08-22"),
        ((part("distanceZ", main=P, ref=Q, ref2=S), 20), "2025-08-27"),
    ],
    ids=["direction", "fitted", "tolerance", "axis"],
)
def test_a_gradient_that_colvars_gets_wrong_has_no_virial(ours, case, mended_on):
    bias = fix(ours, colvar("v", case[0]) + harmonic("v", case[1]), "takeover none")
    done = ours.attempt(f"{frame(np.zeros((3, 3)))}{bias}run 0")
    if version_in(done.stdout) < mended_on:
        assert done.returncode == 1 and "'fix_modify b virial no'" in done.stdout
    else:
        virials, slopes = virials_and_slopes(ours, [case], "takeover none")
        np.testing.assert_allclose(virials, slopes, atol=1e-6 * np.abs(slopes).max())


def test_a_direction_adds_nothing_to_an_isotropic_pressure(ours):
    bias = fix(ours, colvar("v", part("distanceDir", P, Q)) + harmonic("v", "(1, 0, 0)"))
    barostat = "fix md all npt temp 140 140 400 iso 1 1 4000\ncompute p all pressure NULL fix\n"
    output = 'thermo_style custom step c_p c_p[1]\nrun 0\nprint "$(c_p) $(c_p[1])" file p.txt'
    ours.run(f"{argon()}{barostat}{bias}{output}")
    mean, along_x = ours.table("p.txt")[0]
    assert abs(mean) < 1e-10 * abs(along_x)


@pytest.mark.parametrize("integrator", [MD, "fix md all npt temp 140 140 400 iso 1 1 4000\n"])
def test_the_pressure_is_the_same_with_and_without_the_takeover(ours, integrator):
    names = ["coordNum", "round a centre", "round a dummy", "selfCoordNum", "groupCoord"]
    config = "".join(
        colvar(f"v{k}", CASES[name][0]) + harmonic(f"v{k}", 20, "forceConstant 0.2")
        for k, name in enumerate(names)
    )
    pressures = []
    for choice in ("all", "none"):
        bias = fix(ours, config, f"takeover {choice}")
        # The second run starts with the forces that the first one ended on.
        ours.run(f"{argon()}{integrator}{bias}run 10\nrun 0{finish()}")
        pressures.append(ours.table("pressure.txt")[0])
    np.testing.assert_allclose(*pressures, rtol=1e-7)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (part("distance", P + "\nenableForces off", Q), "has 'enableForces off'"),
        (part("distance", FITTED + "\nenableFitGradients off", Q), "'enableFitGradients off'"),
        (part("angle", "dummyAtom (1, 2, 3)", R, "dummyAtom (1, 2, 40)"), "has two dummy atoms"),
    ],
    ids=["one-sided", "fit", "dummies"],
)
def test_a_force_without_a_virial_stops_a_barostat(ours, text, reason):
    start = argon() + fix(ours, colvar("v", text) + harmonic("v", 1))
    barostat = "fix md all npt temp 140 140 400 iso 1 1 4000\n"
    log = ours.error(f"{start}{barostat}run 1")
    assert reason in log and "'fix_modify b virial no'" in log and "Step " not in log
    assert "virial" not in ours.run(f"{start}{barostat}fix_modify b virial no\nrun 1")
    assert "so the pressure leaves their forces out" in ours.run(f"{start}{MD}run 1")
