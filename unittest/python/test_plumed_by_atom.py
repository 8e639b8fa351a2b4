"""What PLUMED, its files and LAMMPS read of our sums beside their reductions: values by atom, and
products of gradients."""

import re

import numpy as np
import pytest
from running import argon, assert_same, finish
from test_plumed_audit import on_2_9, on_2_10
from test_plumed_frames import TILT, ranks
from test_plumed_order import ALONE, SHAKE, Frame
from test_plumed_order import SHELL as CUBIC
from test_plumed_takeover import COORDINATION, NPT, NUMBERS, NVE, OUR_FIX, PEER_FIX, SHELL, compare

PULL = "pull: RESTRAINT ARG=n.mean AT=0 SLOPE=2\nPRINT ARG=n.* FILE=COLVAR FMT=%.12g STRIDE=5\n"
DUMP = "DUMPMULTICOLVAR DATA=n FILE=n.xyz STRIDE=5\n"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def assert_same_text(first, second, *names):
    """Byte for byte, but for a number's last digit, and the sign of a zero."""
    for name in names:
        a, b = ((lammps.folder / name).read_text() for lammps in (first, second))
        assert len(NUMBER.findall(b)) > 20, name
        shapes = [re.sub(r"\d", "0", re.sub(r" *-?(0\.0+)\b", r" \1", text)) for text in (a, b)]
        assert shapes[0] == shapes[1], name
        numbers = [np.array(NUMBER.findall(text), dtype=float) for text in (a, b)]
        np.testing.assert_allclose(*numbers, atol=1.1e-6, rtol=1e-8, err_msg=name)


def run_once(lammps, text, rest="", ranks=1):
    lammps.write("plumed.dat", text)
    lammps.run(argon() + SHAKE + OUR_FIX + " takeover all\n" + rest + ALONE, ranks=ranks)
    positions = np.loadtxt(lammps.folder / "places", skiprows=9)[:, 1:] / 10
    return positions, Frame(positions)


@on_2_9
@ranks
def test_dumps_are_plumeds(biased, peer, ranks):
    text = f"""{NUMBERS}{DUMP}WHOLEMOLECULES ENTITY0=20-40
m: COM ATOMS=1-4
few: COORDINATIONNUMBER SPECIESA=m,40-20:-1 SPECIESB=41-108 SWITCH={{EXP R_0=0.4}}
f: MFILTER_MORE DATA=n SWITCH={{RATIONAL R_0=8}}
DUMPMULTICOLVAR DATA=few FILE=few.xyz STRIDE=4 PRECISION=8 UNITS=A
DUMPMULTICOLVAR DATA=f FILE=f.xyz STRIDE=10 ORIGIN=5
"""
    compare(biased, peer, text + PULL, NPT + "run 20", box=TILT, ranks=ranks)
    assert_same_text(biased, peer, "n.xyz", "few.xyz", "f.xyz")
    assert "COORDINATIONNUMBER" not in (biased.folder / "plumed.log").read_text()


@on_2_9
def test_a_dump_is_backed_up_and_resumed_as_plumeds_files_are(biased, peer):
    biased.write("n.xyz", "older\n")
    for lammps in (biased, peer):
        lammps.write("plumed.dat", NUMBERS + DUMP + PULL)
    peer.run(argon() + PEER_FIX + NVE + "run 20")
    # The first job goes on after its restart file, as one that is killed does.
    biased.run(argon() + OUR_FIX + NVE + "run 10\nwrite_restart saved\nrun 7")
    biased.run("read_restart saved\nneigh_modify every 1 delay 0\n" + OUR_FIX + NVE + "run 10")
    assert (biased.folder / "bck.0.n.xyz").read_text() == "older\n"
    assert_same_text(biased, peer, "n.xyz")


@on_2_9
def test_a_dump_has_the_complex_harmonics(biased):
    text = f"q: Q3 SPECIES=1-108 {CUBIC}\nDUMPMULTICOLVAR DATA=q FILE=q.xyz PRECISION=12\n"
    positions, frame = run_once(biased, text)
    rows = np.loadtxt(biased.folder / "q.xyz", skiprows=2, usecols=range(1, 19))
    np.testing.assert_allclose(rows[:, :3], positions, atol=1e-11)
    q = rows[:, 3:4] * (rows[:, 4:11] + 1j * rows[:, 11:])
    np.testing.assert_allclose(q @ q.conj().T, frame.harmonic_products(3, frame.shell), atol=1e-10)
    # With Condon and Shortley's sign.
    x, y, _ = frame.direction.transpose(2, 0, 1)
    highest = -np.sqrt(35 / (64 * np.pi)) * np.average(
        (x + 1j * y) ** 3, axis=1, weights=frame.shell
    )
    np.testing.assert_allclose(q[:, 6], highest, atol=1e-10)


@on_2_9
@ranks
def test_clusters_are_written_and_counted(biased, ranks):
    text = """UNITS TIME=fs
m: CONTACT_MATRIX ATOMS=1-108 SWITCH={CUBIC D_0=0.3 D_MAX=0.36}
d: DFSCLUSTERING MATRIX=m
sizes: CLUSTER_DISTRIBUTION CLUSTERS=d BETWEEN={GAUSSIAN LOWER=-1 UPPER=1000 SMEAR=1e-6}
PRINT ARG=sizes.between FILE=COLVAR
OUTPUT_CLUSTER CLUSTERS=d CLUSTER=2 FILE=second.dat
OUTPUT_CLUSTER CLUSTERS=d FILE=first.xyz MAKE_WHOLE
"""
    positions, frame = run_once(biased, text, "timestep 2\nreset_timestep 21\n", ranks)
    clusters = frame.clusters(np.ones(108, dtype=bool), 0.36)
    assert biased.table("COLVAR")[0, 1] == len(clusters) > 3
    assert (biased.folder / "second.dat").read_text() == (
        "CLUSTERING RESULTS AT TIME 42.000000 : NUMBER OF ATOMS IN 2 TH LARGEST CLUSTER EQUALS "
        f"{clusters[1].sum()} \nINDICES OF ATOMS : "
        + "".join(f"{index} " for index in np.flatnonzero(clusters[1]))
        + "\n"
    )
    whole = np.loadtxt(biased.folder / "first.xyz", skiprows=2, usecols=(1, 2, 3))
    turns = (whole - positions[clusters[0]]) / 1.785
    np.testing.assert_allclose(turns, turns.round(), atol=1e-6)
    linked = np.linalg.norm(whole[:, None] - whole, axis=2) < 0.36
    assert turns.round().any() and np.linalg.matrix_power(linked * 1.0, len(whole)).all()


@on_2_9
@ranks
def test_histograms_and_densities_get_the_values_and_send_forces_back(biased, peer, ranks):
    text = f"""{NUMBERS}k: COORDINATIONNUMBER SPECIES=@mdatoms SWITCH={{EXP R_0=0.2}} LOWMEM
h: HISTOGRAM DATA=n,k GRID_MIN=0,0 GRID_MAX=14,9 GRID_BIN=14,9 BANDWIDTH=1,1 STRIDE=2
DUMPGRID GRID=h FILE=h STRIDE=10
d: MULTICOLVARDENS DATA=n ORIGIN=1 DIR=xy NBINS=12,12 BANDWIDTH=0.1,0.1 STRIDE=2
DUMPGRID GRID=d FILE=d STRIDE=10
now: HISTOGRAM DATA=n GRID_MIN=0 GRID_MAX=9 GRID_BIN=30 BANDWIDTH=0.5 CLEAR=1 NORMALIZATION=false
below: INTEGRATE_GRID GRID=now
RESTRAINT ARG=below AT=0 SLOPE=0.5
DUMPATOMS ATOMS=@mdatoms FILE=all.xyz STRIDE=10
"""
    compare(biased, peer, text + PULL, NVE + "run 10", ranks=ranks)
    assert_same(biased, peer, "pressure.txt")
    assert_same_text(biased, peer, "h", "d", "all.xyz")


@on_2_9
def test_what_might_notice_the_further_atoms_keeps_the_sum(biased, peer):
    text = NUMBERS + "h: HISTOGRAM DATA=n GRID_MIN=0 GRID_MAX=14 GRID_BIN=14 BANDWIDTH=1\n"
    log = compare(biased, peer, text + "DUMPMASSCHARGE FILE=m\n" + PULL, NVE + "run 5", "")
    assert "(n) stays with PLUMED: HISTOGRAM h takes its values by atom" in log


@on_2_10
@ranks
def test_any_action_of_2_10_takes_a_vector(biased, peer, ranks):
    """It is compared with what PLUMED 2.9 has for the same."""
    counts = f"n: COORDINATIONNUMBER SPECIES=1-108 {SHELL}"
    pull = "RESTRAINT ARG={0} AT=0,0 SLOPE=9,1\nPRINT ARG={0} FILE=COLVAR FMT=%.12g STRIDE=5\n"
    dump = "\nDUMPMULTICOLVAR DATA=n FILE=n.xyz STRIDE=10\n"
    ours = counts + dump + "m: MOMENTS ARG=n POWERS=2\ns: SORT ARG=n\n"
    biased.write("plumed.dat", ours + pull.format("m.moment-2,s.1"))
    peer.write(
        "plumed.dat",
        counts + " MOMENTS=2 LOWEST LOWMEM" + dump + pull.format("n.moment-2,n.lowest"),
    )
    rest = NPT + "run 20" + finish()
    biased.run(argon() + OUR_FIX + " takeover all" + rest, ranks=ranks)
    peer.run(argon() + PEER_FIX + rest)
    assert_same(biased, peer, "COLVAR", "forces.txt", "pressure.txt")
    assert_same_text(biased, peer, "n.xyz")


@ranks
def test_products_of_gradients(biased, peer, ranks):
    text = f"""WHOLEMOLECULES ENTITY0=50,3,12
{COORDINATION}b: COORDINATION GROUPA=1-40 R_0=0.3
m: COM ATOMS=3,4,50
d: DISTANCE ATOMS=m,12
e: COMBINE ARG=b,d POWERS=2,1 PERIODIC=NO
DUMPPROJECTIONS ARG=e,c,d FILE=products STRIDE=3 FMT=%.12g
METAD ARG=c,d SIGMA=0.02 ADAPTIVE=GEOM HEIGHT=1 PACE=4 FMT=%24.12g
RESTRAINT ARG=b,c AT=0,0 SLOPE=1,1
PRINT ARG=b,c,d FILE=COLVAR FMT=%.12g
"""
    compare(biased, peer, text, NPT + "run 20", ranks=ranks)
    assert_same(biased, peer, "products", "HILLS", "pressure.txt")


@on_2_9
def test_products_with_a_variable_that_we_cannot_follow_keep_the_sum(biased, peer):
    text = NUMBERS + "t: ALPHABETA ATOMS1=1,2,3,4 REFERENCE=1\n"
    log = compare(
        biased, peer, text + "DUMPPROJECTIONS ARG=n.mean,t FILE=p\n" + PULL, NVE + "run 5", ""
    )
    assert "needs products of gradients, and they include those of ALPHABETA t" in log


@ranks
def test_lammps_reads_a_label(biased, ranks):
    text = f"""n: COORDINATIONNUMBER SPECIES=1-100 {CUBIC} MEAN
far: DISTANCES GROUPA=1 GROUPB=2-9 MEAN
RESTRAINT ARG=n.mean AT=0 SLOPE=1
"""
    rest = """compute n all gpucoord/label b n
compute mean all gpucoord/label b n.mean
compute again all gpucoord/label b n_mean
compute far all gpucoord/label b far.mean
uncompute again
thermo_style custom step c_n c_mean c_far
dump d all custom 1 atoms id c_n[4] c_mean[4] c_mean[1] fx
dump_modify d sort id format float %.15g
fix p all print 1 "$(c_n) $(c_mean) $(c_far)" file values
"""
    _, frame = run_once(biased, text, rest, ranks)
    counts = frame.shell[:100, :100].sum(axis=1)
    want = [counts.mean(), counts.mean(), frame.length[0, 1:9].mean()]
    np.testing.assert_allclose(biased.table("values")[0], want, rtol=1e-12)
    atoms = np.loadtxt(biased.folder / "atoms", skiprows=9)
    for column in (1, 2):
        np.testing.assert_allclose(atoms[:, column], np.pad(counts, (0, 8)), rtol=1e-12)
    np.testing.assert_allclose(atoms[:, 3], -4.184 * atoms[:, 4], atol=1e-12)


@on_2_9
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("b d", "'d' is none of the variables that the fix has taken over"),
        ("md c", "there is no fix gpucoord with the ID md"),
        ("b", "missing value for the label"),
    ],
)
def test_a_wrong_label_is_named(biased, words, message):
    biased.write("plumed.dat", COORDINATION + "d: DISTANCE ATOMS=1,2\n")
    script = argon() + OUR_FIX + NVE + f"compute x all gpucoord/label {words}\nrun 0"
    assert message in biased.error(script)
