"""Minimisers and Monte Carlo trials feel PLUMED's bias, and change nothing that it remembers."""

import numpy as np
import pytest
from running import PEER, Lammps, argon, assert_same, with_plumed

FIX = "fix b all gpucoord plumed plumedfile plumed.dat outfile plumed.log\n"
START = argon() + FIX + "fix md all nve\n"
VARIABLES = """cn: COORDINATION GROUPA=1-40 GROUPB=41-108 SWITCH={RATIONAL R_0=0.4 D_MAX=0.68}
d: DISTANCE ATOMS=1,9
"""
PULLS = """v: MOVINGRESTRAINT ARG=cn STEP0=0 AT0=70 KAPPA0=0.01 STEP1=40 AT1=80 KAPPA1=0.02
a: ABMD ARG=d TO=0 KAPPA=5000
"""
REMEMBERING = f"""{VARIABLES}{PULLS}
m: METAD ARG=cn SIGMA=0.5 HEIGHT=0.4 PACE=5 BIASFACTOR=5 TEMP=140 ACCELERATION
COMMITTOR ARG=d BASIN_LL1=0 BASIN_UL1=0.3 FILE=basins
PRINT ARG=m.acc,v.work,a.d_min,a.bias FILE=COLVAR FMT=%.12f
"""


def give(lammps, text):
    lammps.write("plumed.dat", text)
    return lammps


@pytest.fixture
def plain(tmp_path, kernel):
    """For the run with no trials to compare with."""
    return give(Lammps(tmp_path / "plain", environment=kernel), REMEMBERING)


def test_monte_carlo_trials_leave_no_trace(biased, plain):
    # So cold that no move is taken, while many reach the basin.
    moves = "group mover id 1\nfix mc mover gcmc 1 0 4 1 7 1e-9 0 9 full_energy\n"
    script = START + moves + 'run 20\nprint "$(f_mc[1]) $(f_mc[2])" file moves'
    give(biased, REMEMBERING).run(script, ranks=2)
    plain.run(START + "run 20")
    assert biased.table("moves").tolist() == [[80, 0]]
    assert_same(biased, plain, "COLVAR", "HILLS", tolerance=1e-9)
    assert (biased.folder / "basins").read_text() == ""


def test_a_later_minimiser_leaves_only_its_rows(biased, plain):
    detour = """write_dump all custom frame id x y z modify format float %.17g
variable at equal x[9]+2.5
set atom 1 x ${at} y $(y[9]) z $(z[9])
minimize 0 0 4 20
read_dump frame 20 x y z box no
"""
    output = give(biased, REMEMBERING).run(START + "run 20\n" + detour + "run 20")
    plain.run(START + "run 40")
    rows, wanted = biased.table("COLVAR"), plain.table("COLVAR")
    assert len(rows) > len(wanted) + 4 and rows[21, 3] < 0.3**2 < wanted[:, 3].min()
    np.testing.assert_allclose(rows[-20:], wanted[-20:], rtol=1e-8, atol=1e-9)
    assert_same(biased, plain, "HILLS", tolerance=1e-9)
    assert (biased.folder / "basins").read_text() == "" and "WARNING: Fix" not in output


def test_the_start_of_a_run_on_moved_atoms_is_not_counted_again(biased, plain):
    there_and_back = "".join(
        f"displace_atoms one move {shift} 0 0 units box\nrun 0\n" for shift in (0.5, -0.5)
    )
    give(biased, REMEMBERING).run(START + "run 20\n" + there_and_back + "run 20")
    plain.run(START + "run 40")
    rows = np.delete(biased.table("COLVAR"), [21, 22], axis=0)
    np.testing.assert_allclose(rows, plain.table("COLVAR"), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize(
    "bias",
    [
        "v: RESTRAINT ARG=cn,d AT=70,0.5 KAPPA=0.01,100\n",
        "v: MOVINGRESTRAINT ARG=cn,d STEP0=0 AT0=70,0.5 KAPPA0=0.01,100 STEP1=90 AT1=80,0.5\n",
    ],
)
def test_a_minimiser_has_the_rows_of_fix_plumed(ours, peer, bias):
    ours.environment = with_plumed(PEER)
    text = VARIABLES + bias + "PRINT ARG=cn,d,v.bias FILE=COLVAR STRIDE=2 FMT=%.10f\n"
    # With fix plumed, a minimiser sees the bias's energy of the call before. This one needs none.
    rest = "min_style quickmin\nminimize 0 0 6 6\nrun 6\nminimize 0 0 6 6\n"
    give(ours, text).run(START + rest, ranks=2)
    give(peer, text).run(START.replace("gpucoord ", "") + rest)
    assert_same(ours, peer, "COLVAR")
    assert (ours.folder / "COLVAR").read_text().count("FIELDS") == 2
    assert not list(ours.folder.glob("bck.*.COLVAR"))


def test_a_minimiser_that_cannot_be_kept_out_is_refused(ours):
    ours.environment = with_plumed(PEER)
    give(ours, VARIABLES + PULLS + "PRINT ARG=d FILE=COLVAR.gz\n")
    output = ours.error(START + "minimize 0 0 2 9\nrun 2\nprint 'has run'\nminimize 0 0 2 9")
    assert "has run" in output and "would count in MOVINGRESTRAINT" in output
