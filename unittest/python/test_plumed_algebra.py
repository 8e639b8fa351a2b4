"""PLUMED 2.10's matrices, vectors and reductions, against sums over all pairs in NumPy."""

import numpy as np
import pytest
from running import UNITS, argon, finish
from test_plumed_audit import on_2_10
from test_plumed_frames import ranks
from test_plumed_order import ALONE, SHAKE, SHELL, Frame
from test_plumed_takeover import OUR_FIX, columns

ROWS = (
    f"m: CONTACT_MATRIX GROUP=1-108 {SHELL}\no: ONES SIZE=108\nn: MATRIX_VECTOR_PRODUCT ARG=m,o\n"
)


def check(lammps, text, oracle, ranks=1):
    """Compares the value `s`, and the force of a pull on it with the oracle's slope."""
    pull = "RESTRAINT ARG=s AT=0 SLOPE=1\nPRINT ARG=s FILE=COLVAR FMT=%.12g\n"
    lammps.write("plumed.dat", text + pull)
    lammps.run(argon() + SHAKE + OUR_FIX + " takeover all" + ALONE + finish(), ranks=ranks)
    positions = np.loadtxt(lammps.folder / "places", skiprows=9)[:, 1:] / 10
    assert columns(lammps)["s"][0] == pytest.approx(oracle(Frame(positions)), rel=1e-9)
    move = 1e-7 * np.random.default_rng(2).normal(size=positions.shape)
    ahead, behind = (oracle(Frame(positions + sign * move)) for sign in (1, -1))
    *_, length, energy = UNITS["real"]
    work = (lammps.table("forces.txt")[:, 1:] * move).sum() * length / energy
    assert work != 0 and work == pytest.approx((behind - ahead) / 2, rel=1e-6)


def counts(frame):
    return frame.shell.sum(axis=1)


def in_sphere(frame):
    return np.exp(-np.linalg.norm(frame.bond[0], axis=1) / 0.5)


CASES = {
    "function_of_rows": (
        ROWS + "f: CUSTOM ARG=n FUNC=exp(-(x-9)^2/8) PERIODIC=NO\ns: MEAN ARG=f PERIODIC=NO\n",
        lambda frame: np.exp(-((counts(frame) - 9) ** 2) / 8).mean(),
    ),
    "threshold": (
        ROWS + "t: MORE_THAN ARG=n SWITCH={EXP R_0=5}\ns: SUM ARG=t PERIODIC=NO\n",
        lambda frame: (1 - np.exp(-counts(frame) / 5)).sum(),
    ),
    "matrix_times_vector": (
        ROWS + "p: MATRIX_VECTOR_PRODUCT ARG=m,n\ns: HIGHEST ARG=p\n",
        lambda frame: (frame.shell @ counts(frame)).max(),
    ),
    "outer_product": (
        ROWS
        + "u: OUTER_PRODUCT ARG=n,n\nw: CUSTOM ARG=m,u FUNC=x*y PERIODIC=NO\n"
        + "s: SUM ARG=w PERIODIC=NO\n",
        lambda frame: counts(frame) @ frame.shell @ counts(frame),
    ),
    "transposed_components": (
        f"""m: CONTACT_MATRIX GROUPA=1-30 GROUPB=31-108 {SHELL} COMPONENTS
f: CUSTOM ARG=m.w,m.z FUNC=x*(y+y^2) PERIODIC=NO
t: TRANSPOSE ARG=f
o: ONES SIZE=30
p: MATRIX_VECTOR_PRODUCT ARG=t,o
c: COMBINE ARG=p POWERS=2 PERIODIC=NO
s: SUM ARG=c PERIODIC=NO
""",
        lambda frame: (
            (frame.shell * (frame.bond[..., 2] + frame.bond[..., 2] ** 2))[:30, 30:].sum(axis=0)
            ** 2
        ).sum(),
    ),
    "distances": (
        "d: DISTANCE_MATRIX GROUPA=1-9 GROUPB=10-60\n"
        + "f: CUSTOM ARG=d FUNC=exp(-x/0.3) PERIODIC=NO\ns: SUM ARG=f PERIODIC=NO\n",
        lambda frame: np.exp(-frame.length[:9, 9:60] / 0.3).sum(),
    ),
    "region": (
        ROWS
        + "w: INSPHERE ATOMS=1-108 CENTER=1 RADIUS={EXP R_0=0.5}\n"
        + "f: CUSTOM ARG=n,w FUNC=x*y PERIODIC=NO\ns: SUM ARG=f PERIODIC=NO\n",
        lambda frame: counts(frame) @ in_sphere(frame),
    ),
    "mask": (
        f"""w: INSPHERE ATOMS=1-108 CENTER=1 RADIUS={{CUBIC D_0=0.5 D_MAX=0.7}}
n: COORDINATIONNUMBER SPECIES=1-108 {SHELL} MASK=w
s: SUM ARG=n PERIODIC=NO
""",
        lambda frame: counts(frame)[np.linalg.norm(frame.bond[0], axis=1) < 0.7].sum(),
    ),
    "cluster": (
        ROWS
        + "l: CONTACT_MATRIX GROUP=1-108 SWITCH={CUBIC D_0=0.3 D_MAX=0.36}\n"
        + "d: DFSCLUSTERING ARG=l\nw: CLUSTER_WEIGHTS CLUSTERS=d CLUSTER=1\n"
        + "f: CUSTOM ARG=w,n FUNC=x*y PERIODIC=NO\ns: SUM ARG=f PERIODIC=NO\n",
        lambda frame: counts(frame) @ frame.clusters(np.ones(108, dtype=bool), 0.36)[0],
    ),
}


@on_2_10
@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_action(biased, case):
    check(biased, *CASES[case])


@on_2_10
@ranks
def test_a_vector_goes_on_in_plumed_where_we_stop(biased, ranks):
    text = ROWS + "d: DISTANCE ATOMS=1,2\nf: CUSTOM ARG=n,d FUNC=x*x*y PERIODIC=NO\n"
    text += "s: SUM ARG=f PERIODIC=NO\n"
    check(biased, text, lambda frame: (counts(frame) ** 2).sum() * frame.length[0, 1], ranks)


@on_2_10
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS.replace("SIZE=108", "SIZE=100"), "ONES o is not as long as GROUP of m"),
        (ROWS + "PRINT ARG=m FILE=matrix\n", "PRINT uses m in a form that we can't give it"),
    ],
)
def test_what_we_cannot_do_is_named(biased, text, message):
    biased.write("plumed.dat", text)
    assert message in biased.error(argon() + OUR_FIX + " takeover all\nrun 0")


@on_2_10
def test_cell_lists_change_nothing(biased):
    text = (
        f"s: COORDINATION GROUPA=1-40 GROUPB=41-108 {SHELL} NLISTCELLS NL_CUTOFF=0.6 NL_STRIDE=1\n"
    )
    check(biased, text, lambda frame: frame.shell[:40, 40:].sum())
