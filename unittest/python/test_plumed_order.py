"""PLUMED's order parameters, on kernels that were built without them.

Those that the peer has are compared with it, and the others with sums over all pairs in NumPy.
"""

import itertools
import math

import numpy as np
import pytest
from running import PEER, UNITS, argon, assert_same, finish, with_plumed
from test_plumed_takeover import NPT, NVE, OUR_FIX, PRINT, columns, compare, is_2_9, pulled

SHELL = "SWITCH={CUBIC D_0=0.4 D_MAX=0.56}"
NUMBERS = f"n: COORDINATIONNUMBER SPECIES=1-100 {SHELL} LOWMEM\n"
CELL = 1.75 * 0.34  # Of argon(), in nm.
SHAKE = "displace_atoms all random 0.6 0.6 0.6 7 units box\n"
ALONE = """
pair_style zero 7
pair_coeff * *
run 0
write_dump all custom places id x y z modify sort id format float %.17g
"""

# PLUMED 2.10 has other definitions, which we leave to it.
as_in_2_9 = pytest.mark.parametrize("kernel", ["2.9"], indirect=True)


def cubic(r, start=0.4, end=0.56):
    x = np.clip((r - start) / (end - start), 0, 1)
    return (1 - x) ** 2 * (1 + 2 * x)


class Frame:
    """All bonds between the atoms of argon(), from row to column."""

    def __init__(self, positions):
        self.bond = positions[None] - positions[:, None]
        self.bond -= 3 * CELL * np.round(self.bond / (3 * CELL))
        self.length = np.linalg.norm(self.bond, axis=2) + 10 * np.eye(len(positions))
        self.direction = self.bond / self.length[..., None]
        self.shell = cubic(self.length)

    def harmonic_products(self, degree, share):
        """q_i . q_j in PLUMED's normalisation, by the addition theorem."""
        i, j = np.nonzero(share)
        cosine = self.direction[i, j] @ self.direction[i, j].T
        part = np.zeros((len(share), len(i)))
        part[i, np.arange(len(i))] = share[i, j] / share.sum(axis=1)[i]
        legendre = np.polynomial.Legendre.basis(degree)(cosine)
        return (2 * degree + 1) / (4 * np.pi) * part @ legendre @ part.T

    def local_dots(self, degree):
        products = self.harmonic_products(degree, self.shell)
        lengths = np.sqrt(products.diagonal())
        return np.average(products / np.outer(lengths, lengths), axis=1, weights=self.shell)

    def overlap(self, points, sigma, cutoff, matches=1):
        miss = ((self.bond[:, :, None] - np.array(points)) ** 2).sum(axis=3)
        gaussians = np.exp(-miss / (4 * sigma**2)) * matches
        return (gaussians.mean(axis=2) * (self.length < cutoff)).sum(axis=1)

    def clusters(self, present, cutoff):
        """A mask for each, the largest first."""
        linked = (self.length < cutoff) & np.outer(present, present) | np.eye(108, dtype=bool)
        for _ in range(7):
            linked = linked @ linked
        return sorted(np.unique(linked, axis=0), key=lambda m: (-m.sum(), -m.argmax()))


def check(lammps, text, oracle, ranks=1):
    """Compares the values, and the force of a pull on their sum with the oracle's slope."""
    lammps.write("plumed.dat", pulled(text))
    fix = OUR_FIX + " takeover all"
    lammps.run(argon() + SHAKE + fix + ALONE + finish(), ranks=ranks)
    positions = np.loadtxt(lammps.folder / "places", skiprows=9)[:, 1:] / 10
    got, want = columns(lammps), oracle(Frame(positions))
    assert got.keys() == want.keys() | {"time", "all", "pull_bias", "pull_force2"}
    for name, value in want.items():
        assert value != 0 and got[name][0] == pytest.approx(value, rel=1e-9), name
    move = 1e-7 * np.random.default_rng(2).normal(size=positions.shape)
    ahead, behind = (sum(oracle(Frame(positions + sign * move)).values()) for sign in (1, -1))
    *_, length, energy = UNITS["real"]
    work = (lammps.table("forces.txt")[:, 1:] * move).sum() * length / energy
    assert work == pytest.approx(-0.2 * (ahead - behind) / 2, rel=1e-6)


def test_steinhardt_and_its_local_forms(biased):
    # NN is 12 in PLUMED 2.9 and 6 in 2.10. Both of these end at about 0.53.
    r0, power = (0.2, 12) if is_2_9(biased) else (0.08, 6)
    text = f"""
q3: Q3 SPECIESA=1-30 SPECIESB=20-108 {SHELL} MEAN
q4: Q4 SPECIES=1-108 R_0={r0} MEAN
q6: Q6 SPECIES=1-108 {SHELL} VMEAN MOMENTS=2 LOWMEM
dot: LOCAL_Q6 SPECIES=q6 {SHELL} MEAN LOWEST
blend: LOCAL_AVERAGE SPECIESA=q6 SPECIESB=q6 SWITCH={{CUBIC CUBIC D_0=0.4 D_MAX=0.56}} MEAN VMEAN
"""

    def oracle(frame):
        numbers = np.arange(1, 109)
        q3 = frame.harmonic_products(3, frame.shell * np.outer(numbers <= 30, numbers >= 20))
        # A bare R_0 is stretched to end where it is 1e-5.
        tail = np.maximum(1 / (1 + (frame.length / r0) ** power) - 1 / (1 + 1e5), 0)
        q6 = frame.harmonic_products(6, frame.shell)
        blend = frame.shell + np.eye(108)
        blend /= blend.sum(axis=1, keepdims=True)
        blended = blend @ q6 @ blend.T
        return {
            "q3_mean": np.sqrt(q3.diagonal()[:30]).mean(),
            "q4_mean": np.sqrt(frame.harmonic_products(4, tail).diagonal()).mean(),
            "q6_vmean": np.sqrt(q6.mean()),
            "q6_moment-2": np.sqrt(q6.diagonal()).var(),
            "dot_mean": frame.local_dots(6).mean(),
            "dot_lowest": frame.local_dots(6).min(),
            "blend_mean": np.sqrt(blended.diagonal()).mean(),
            "blend_vmean": np.sqrt(blended.mean()),
        }

    check(biased, text, oracle)


def pdb(names, points):
    lines = (
        f"ATOM  {k + 1:5}  {name:3} X   X   1    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  1.00\r\n"
        for k, (name, (x, y, z)) in enumerate(zip(names, points, strict=True))
    )
    return "".join(lines) + "END\r\n"


@as_in_2_9
def test_environments_and_cubic_harmonics(biased):
    first = np.array([[3, 3, 0], [-3, 0, 3], [0, 3, -3.25]])
    second = np.array([[3, -3, 0], [0, 3, 3]])
    names = np.array(list("OHH" * 36))
    biased.write("1.pdb", pdb("OHC", first))
    biased.write("2.pdb", pdb("HO", second))
    biased.write("names.pdb", pdb(names, np.zeros((108, 3))))
    text = f"""
fcc: ENVIRONMENTSIMILARITY SPECIES=1-108 SIGMA=0.05 LATTICE_CONSTANTS=0.6 MEAN
own: ENVIRONMENTSIMILARITY ...
  SPECIES=1-108 SIGMA=0.06 CRYSTAL_STRUCTURE=CUSTOM REFERENCE_1=1.pdb REFERENCE_2=2.pdb LAMBDA=20
  ATOM_NAMES_FILE=names.pdb MEAN
...
cub: FCCUBIC SPECIES=1-108 {SHELL} ALPHA=27 PHI=0.4 LESS_THAN={{EXP R_0=0.5 D_0=-0.1}}
"""

    def oracle(frame):
        fcc = [p for p in itertools.product((-0.3, 0, 0.3), repeat=3) if p.count(0) == 1]
        cutoff = np.linalg.norm(first[2]) / 10 + 0.18
        overlaps = [
            frame.overlap(points / 10, 0.06, cutoff, names[:, None] == np.array(list(kinds)))
            for points, kinds in [(first, "OHC"), (second, "HO")]
        ]
        x, y, z = np.moveaxis(frame.direction, 2, 0)
        turned = (x + 1j * y) * np.exp(-0.4j)
        x, y, z = turned.real**4, turned.imag**4, z**4
        harmonic = (80080 * (x * y + y * z + z * x - 27 * x * y * z) - 1856) / 3149
        cub = np.average(harmonic, axis=1, weights=frame.shell)
        return {
            "fcc_mean": frame.overlap(fcc, 0.05, 0.3 * math.sqrt(2) + 0.15).mean(),
            "own_mean": np.logaddexp(*(20 * np.array(overlaps))).mean() / 20,
            "cub_lessthan": np.exp(-np.maximum(cub + 0.1, 0) / 0.5).sum(),
        }

    check(biased, text, oracle)


@as_in_2_9
@pytest.mark.parametrize("ranks", [1, 3])
def test_the_largest_cluster_of_ordered_atoms(biased, ranks):
    text = f"""
q6: Q6 SPECIES=1-108 {SHELL}
dot: LOCAL_Q6 SPECIES=q6 {SHELL}
solid: MFILTER_MORE DATA=dot SWITCH={{CUBIC D_0=0.8 D_MAX=0.85}}
n: COORDINATIONNUMBER SPECIES=solid {SHELL}
links: CONTACT_MATRIX ATOMS=n SWITCH={{RATIONAL R_0=0.3 D_MAX=0.4}}
dfs: DFSCLUSTERING MATRIX=links
first: CLUSTER_PROPERTIES CLUSTERS=dfs SUM
second: CLUSTER_NATOMS CLUSTERS=dfs CLUSTER=2
plain: CONTACT_MATRIX ATOMS=1-108 SWITCH={{CUBIC D_0=0.3 D_MAX=0.36}}
close: DFSCLUSTERING MATRIX=plain
rows: CLUSTER_PROPERTIES CLUSTERS=close CLUSTER=1 MEAN
"""

    def oracle(frame):
        weight = 1 - cubic(frame.local_dots(6), 0.8, 0.85)
        first, second, *_ = frame.clusters(weight > 0, 0.4)
        close = frame.clusters(np.ones(108, dtype=bool), 0.36)[0]
        assert first.sum() > second.sum() > 1 and 2 < close.sum() < 100
        return {
            "first_sum": (weight * (frame.shell @ weight))[first].sum(),
            "second": second.sum(),
            "rows_mean": cubic(frame.length, 0.3, 0.36).sum(axis=1)[close].mean(),
        }

    check(biased, text, oracle, ranks)


def test_what_both_versions_define_alike(biased):
    text = """
fcc: ENVIRONMENTSIMILARITY SPECIES=1-108 SIGMA=0.05 LATTICE_CONSTANTS=0.6 CUTOFF=0 MEAN
links: CONTACT_MATRIX ATOMS=1-108 SWITCH={CUBIC D_0=0.3 D_MAX=0.36}
dfs: DFSCLUSTERING MATRIX=links
rows: CLUSTER_PROPERTIES CLUSTERS=dfs CLUSTER=1 MEAN
"""

    def oracle(frame):
        fcc = [p for p in itertools.product((-0.3, 0, 0.3), repeat=3) if p.count(0) == 1]
        close = frame.clusters(np.ones(108, dtype=bool), 0.36)[0]
        return {
            "fcc_mean": frame.overlap(fcc, 0.05, 0.3 * math.sqrt(2)).mean(),
            "rows_mean": cubic(frame.length, 0.3, 0.36).sum(axis=1)[close].mean(),
        }

    check(biased, text, oracle)


@as_in_2_9
@pytest.mark.parametrize("ranks", [1, 3])
def test_regions_filters_and_averages_match_the_peer(biased, peer, ranks):
    def numbers(label):
        return NUMBERS.replace("n:", f"{label}:")

    text = f"""
{numbers("a")}{numbers("b")}{numbers("c")}{numbers("d")}{numbers("e")}
blend: LOCAL_AVERAGE SPECIES=a {SHELL} MEAN MOMENTS=2 LOWMEM
slab: AROUND DATA=b ATOM=108 XLOWER=-0.3 XUPPER=0.4 ZUPPER=0.5 SIGMA=0.1 OUTSIDE MEAN SUM
ball: INSPHERE DATA=c ATOM=107 RADIUS={{TANH R_0=0.5}} MORE_THAN={{RATIONAL R_0=9}}
low: MFILTER_LESS DATA=d R_0=9 MEAN ALT_MIN={{BETA=2}} LOWMEM
among: COORDINATIONNUMBER SPECIES=low {SHELL} MEAN HIGHEST LOWMEM
middle: MFILTER_BETWEEN DATA=e LOWER=8 UPPER=10 MEAN
places: DENSITY SPECIES=1-60
count: AROUND DATA=places ATOM=108 YLOWER=-0.3 YUPPER=0.3 SIGMA=0.2 KERNEL=triangular
"""
    output = compare(biased, peer, pulled(text), NPT + "run 20", ranks=ranks)
    assert_same(biased, peer, "pressure.txt")
    assert "AROUND (slab, count) is taken over" in output


def test_an_input_is_computed_twice_if_plumed_needs_it_too(ours, peer):
    ours.environment = with_plumed(PEER)
    text = f"""{NUMBERS}
blend: LOCAL_AVERAGE SPECIES=n {SHELL} MEAN LOWMEM
low: MFILTER_LESS DATA=n R_0=9 MOMENTS=2 LOWMEM
pull: RESTRAINT ARG=blend.mean AT=0 SLOPE=5
"""
    output = compare(ours, peer, text + PRINT, NVE + "run 10", keywords="")
    assert "(blend) is taken over" in output
    assert "(low) stays with PLUMED: PLUMED's moment-2 counts a zero" in output
    assert "(n) stays with PLUMED: MFILTER_LESS low uses n" in output


@pytest.mark.parametrize(("units", "first_line"), [("lj", ""), ("metal", "UNITS LENGTH=Bohr")])
def test_a_reference_is_in_angstroms_unless_units_are_natural(ours, units, first_line):
    ours.environment = with_plumed(PEER)
    edge, unit = (1.75, 1) if units == "lj" else (5.95, 1 / 0.529177210903)
    fcc = [p for p in itertools.product((-edge / 2, 0, edge / 2), repeat=3) if p.count(0) == 1]
    ours.write("fcc.pdb", pdb("O" * 12, fcc))
    start = f"ENVIRONMENTSIMILARITY SPECIES=1-108 SIGMA={0.08 * edge * unit} MEAN"
    ours.write(
        "plumed.dat",
        f"{first_line}\na: {start} LATTICE_CONSTANTS={edge * unit}\n"
        f"b: {start} CRYSTAL_STRUCTURE=CUSTOM REFERENCE=fcc.pdb\n{PRINT}",
    )
    ours.run(argon(units) + OUR_FIX + "\nrun 0")
    got = columns(ours)
    assert 0.7 < got["a_mean"][0] == pytest.approx(got["b_mean"][0], rel=1e-8)


def test_a_bad_reference_is_named_with_its_line(biased):
    biased.write("bad.pdb", pdb("OO", np.eye(3)[:2]).replace("0.000   1.000", "0.000   1,000"))
    text = "e: ENVIRONMENTSIMILARITY SPECIES=1-9 CRYSTAL_STRUCTURE=CUSTOM REFERENCE=bad.pdb MEAN\n"
    biased.write("plumed.dat", text + PRINT)
    output = biased.error(argon() + OUR_FIX + "\nrun 0", ranks=2)
    assert "bad.pdb, line 2: columns 39 to 46 must hold y, not '1,000'" in output
