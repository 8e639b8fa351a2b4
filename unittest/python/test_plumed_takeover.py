"""Unedited PLUMED files: our fix computes their neighbour sums, and must match fix plumed."""

import numpy as np
import pytest
from running import PEER, Lammps, argon, assert_same, finish, with_plumed

PEER_FIX = "fix b all plumed plumedfile plumed.dat outfile plumed.log"
OUR_FIX = PEER_FIX.replace("all", "all gpucoord")
NVE = "\nfix md all nve\n"
NPT = "\nfix md all npt temp $T $T 400 aniso 500 500 2000\n"
PRINT = "PRINT ARG=* FILE=COLVAR FMT=%.12g STRIDE=10\n"
SHELL = "SWITCH={RATIONAL R_0=0.45 D_MAX=0.8}"
COORDINATION = f"c: COORDINATION GROUPA=1-40 GROUPB=41-108 {SHELL}\n"
NUMBERS = f"n: COORDINATIONNUMBER SPECIES=1-108 {SHELL} MEAN MOMENTS=2 LOWMEM\n"
HILLS = "METAD ARG=c SIGMA=1 HEIGHT=0.4 PACE=10 FMT=%24.12g\n"


def columns(lammps, name="COLVAR"):
    """By name. PLUMED 2.10 calls n.mean n_mean."""
    names = (lammps.folder / name).read_text().split("\n")[0].replace(".", "_").split()[2:]
    return dict(zip(names, lammps.table(name).T, strict=True))


def compare(biased, peer, files, rest=NVE + "run 100", keywords=" takeover all", **options):
    """Runs both, checks the final forces and all of COLVAR, and returns our output."""
    for lammps in (biased, peer):
        for name, text in ({"plumed.dat": files} if isinstance(files, str) else files).items():
            lammps.write(name, text)
    system = argon(options.pop("units", "real")) + options.pop("box", "")
    output = biased.run(system + OUR_FIX + keywords + rest + finish(), **options)
    peer.run(system + PEER_FIX + rest + finish())
    assert_same(biased, peer, "forces.txt")
    ours, theirs = columns(biased), columns(peer)
    assert ours.keys() == theirs.keys()
    for name, column in theirs.items():
        np.testing.assert_allclose(ours[name], column, atol=1e-7 * abs(column).max(), err_msg=name)
    return output


def pulled(lines):
    """Adds a weak bias on every value so far."""
    return (
        lines + "all: COMBINE ARG=* PERIODIC=NO\npull: RESTRAINT ARG=all AT=0 SLOPE=0.2\n" + PRINT
    )


def is_2_9(lammps):
    return lammps.environment == with_plumed(PEER)


@pytest.mark.parametrize("ranks", [1, 3])
def test_coordination_in_all_its_forms(biased, peer, ranks):
    text = """
far: GROUP ATOMS=1-60 REMOVE=5-20:2
a: COM ATOMS=1-4
b: CENTER ATOMS=9,30,70 WEIGHTS=1,2,1
raw: CENTER ATOMS=50,51 NOPBC
middle: CENTER ATOMS=a,b,77
heavy: COM ATOMS=60,a
sites: GROUP ATOMS=a,b,middle,heavy,100-90:-5 UNIQUE
bare: COORDINATION GROUPA=far R_0=0.2 D_0=0.1 NN=8 MM=14
mixed: COORDINATION GROUPA=sites,1 GROUPB=@mdatoms,a SWITCH={GAUSSIAN R_0=0.2 D_0=0.1 D_MAX=0.7}
paired: COORDINATION GROUPA=1,1,2,a,7,a GROUPB=5,5,2,b,a,8 PAIR SWITCH={EXP R_0=0.5}
open: COORDINATION GROUPA=raw,a GROUPB=60-108 NOPBC SWITCH={SMAP R_0=0.5 A=3 B=5}
listed: COORDINATION GROUPA=1 GROUPB=2-108 R_0=0.4 NLIST NL_CUTOFF=0.6 NL_STRIDE=1
q: COORDINATION GROUPA=1-5 GROUPB=6-60 SWITCH={Q R_0=1 REF=0.3 BETA=20}
own: COORDINATION GROUPA=1-30 SWITCH={CUSTOM FUNC=1/(1+x2^2) R_0=0.4 D_MAX=0.8}
"""
    output = compare(biased, peer, pulled(text), NPT + "run 100", ranks=ranks)
    assert_same(biased, peer, "pressure.txt")
    assert "COORDINATION (bare, mixed, paired, open, listed, q and 1 more) is taken over" in output
    assert "(listed) is cut at NL_CUTOFF, where s is 0.08" in output


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_reduction(biased, peer, ranks):
    text = f"""
n: COORDINATIONNUMBER ...
  SPECIES=1-108 {SHELL} LOWMEM MEAN MOMENTS=2-3 MIN={{BETA=50}} MAX={{BETA=0.3}} ALT_MIN={{BETA=2}}
  MORE_THAN1={{RATIONAL R_0=8 NN=8}} MORE_THAN2={{TANH R_0=2 D_0=5}} LESS_THAN={{EXP R_0=3}}
  HISTOGRAM={{GAUSSIAN LOWER=6 UPPER=10 NBINS=3}} LOWEST HIGHEST
...
m: COORDINATIONNUMBER SPECIESA=1-20 SPECIESB=10-108 R_0=0.4 BETWEEN={{TRIANGULAR LOWER=5 UPPER=7}}
d: DISTANCES ...
  GROUPA=1-6 GROUPB=5-20 MIN={{BETA=20}} MAX={{BETA=0.05}} ALT_MIN={{BETA=30}} LOWEST HIGHEST MEAN
  LESS_THAN={{RATIONAL R_0=0.5}} MORE_THAN={{RATIONAL R_0=0.7}} MOMENTS=2
  BETWEEN={{GAUSSIAN LOWER=0.4 UPPER=0.6 SMEAR=0.3}}
...
e: DISTANCES GROUP=30-40 MIN={{BETA=20}} MEAN MORE_THAN={{RATIONAL R_0=0.7}}
"""
    compare(biased, peer, pulled(text), NPT + "run 100", ranks=ranks)
    assert_same(biased, peer, "pressure.txt")
    assert not is_2_9(biased) or list(columns(biased)) == list(columns(peer))


def test_a_file_as_people_write_it(biased, peer):
    atoms = (
        f"ATOM  {k:5}  {'CA' if k % 3 == 0 else 'N ':3} ALA A{(k + 2) // 3:4}    "
        for k in range(1, 13)
    )
    files = {
        "plumed.dat": """UNITS LENGTH=Bohr ENERGY=eV\r
MOLINFO STRUCTURE=some.pdb\r
INCLUDE FILE={more groups.dat}\r
WHOLEMOLECULES ENTITY0=1-4\r
p: FIXEDATOM AT=3*pi,2,1\r
coordination ... # in small letters\r
  LABEL=c groupa=@CA-2,@N-3,p GROUPB=second\r
  SWITCH={RATIONAL r_0=2*4\r
     D_MAX=15}\r
... coordination\r
n: COORDINATIONNUMBER SPECIES=second R_0=@replicas:{8,9} MEAN MAX={BETA=1}\r
METAD ARG=c,(n.m[e]an) SIGMA=0.5,0.1 HEIGHT=0.004 PACE=10 FMT=%24.12g LABEL=m\r
PRINT ARG=c,n.*,*.bias FILE=COLVAR FMT=%.12g\r
PRINT ARG=*.max FILE=most FMT=%.12g\r
ENDPLUMED\r
Anything.""",
        "more groups.dat": "second: GROUP NDX_FILE=index.ndx NDX_GROUP=second\nENDPLUMED\nnot read",
        "index.ndx": "[ first ]\n1 2\n[ second ]\n" + " ".join(map(str, range(20, 100))) + "\n",
        "some.pdb": "".join(line + "   0.000   0.000   0.000  1.00  1.00\n" for line in atoms),
    }
    compare(biased, peer, files, ranks=2)
    assert_same(biased, peer, "HILLS", "most")


@pytest.mark.parametrize("units", ["metal", "lj"])
def test_other_unit_styles(biased, peer, units):
    length = 1 if units == "lj" else 0.34
    text = f"c: COORDINATION GROUPA=1-9 R_0={length}\nd: DISTANCES GROUP=1-9 MIN={{BETA={40 * length}}}\n"
    compare(biased, peer, pulled(text), units=units)


def test_made_up_labels_stay_as_they_were(biased, peer):
    text = "g: GROUP ATOMS=1-4\n" + (NUMBERS if is_2_9(biased) else "") + COORDINATION + HILLS
    compare(biased, peer, text + "RESTRAINT ARG=c AT=0 KAPPA=0.001\n" + PRINT)
    assert f"@{3 if is_2_9(biased) else 2}_bias" in columns(biased)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x: COORDINATION GROUPA=1-9 R_0=0.4 NUMERICAL_DERIVATIVES", "'NUMERICAL_DERIVATIVES'"),
    ],
)
def test_what_is_left_with_plumed_says_why(biased, peer, text, reason):
    text = f"{COORDINATION}{text}\nr: RESTRAINT ARG=c,x AT=0,0 SLOPE=0.1,0.001\n{PRINT}"
    output = compare(biased, peer, text, keywords="")
    assert "(c) is taken over" in output and "(x) stays with PLUMED" in output and reason in output
    assert reason in biased.error(argon() + OUR_FIX + " takeover all\nrun 0", ranks=2)


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ("mean: DISTANCE ATOMS=1,2", "we need the label 'mean'"),
        ("PRINT ARG=(.+) FILE=everything", "ARG=(.+) would also match"),
    ],
)
def test_components_are_left_where_a_stand_in_would_show(ours, peer, more, reason):
    ours.environment = with_plumed(PEER)
    assert reason in compare(ours, peer, pulled(NUMBERS + more + "\n"), NVE + "run 10", "")


def test_images_across_a_wall_are_plumeds(ours, peer):
    ours.environment = with_plumed(PEER)
    text = pulled(COORDINATION + "x: COORDINATION GROUPA=1-9 R_0=0.4 NOPBC\n")
    wall = "\nchange_box all boundary p p f\nrun 0"
    output = compare(ours, peer, text, wall, "")
    assert "(c, x) is taken over" in output


def test_the_energy_and_the_volume_keep_no_molecule_whole(biased, peer):
    text = "WHOLEMOLECULES ENTITY0=1-9\ne: ENERGY\nv: VOLUME\nr: RESTRAINT ARG=e,v AT=0,0 SLOPE=0.1,0.2\n"
    compare(biased, peer, pulled(COORDINATION + text), "\nfix_modify b energy no" + NVE + "run 10")
    assert "WHOLEMOLECULES" not in (biased.folder / "plumed.log").read_text()


def test_takeover_none_is_a_cross_check(biased, peer):
    output = compare(biased, peer, pulled(COORDINATION), keywords=" takeover none")
    assert "taken over" not in output and "device cpu" not in output


def test_plumed_gets_no_atom_unless_it_uses_some(biased):
    text = "v: COM ATOMS=1-9\nWHOLEMOLECULES ENTITY0=1-9\nc: COORDINATION GROUPA=v GROUPB=10-99 R_0=0.4\n"
    for more in ["", "d: DISTANCE ATOMS=v,20\n"]:
        biased.write("plumed.dat", pulled(text + more))
        biased.run(argon() + OUR_FIX + "\nrun 0")
        log = (biased.folder / "plumed.log").read_text()
        assert ("Number of atoms: 108" in log) == ("WHOLEMOLECULES" in log) == bool(more)


def test_cudacoordination_needs_no_plugin(biased, peer):
    groups = "GROUPA=1-40 GROUPB=41-108"
    cuda = f"LOAD FILE=./CudaCoordination.so\nc: CUDACOORDINATION {groups} R_0=0.45 D_MAX=0.8 THREADS=64\n"
    biased.write("plumed.dat", "\ufeff" + pulled(cuda))
    peer.write("plumed.dat", pulled(COORDINATION))
    compare(biased, peer, {}, NVE + "run 10")


def test_a_run_begun_with_fix_plumed_goes_on(biased, peer):
    text = COORDINATION + HILLS + PRINT
    for lammps in (biased, peer):
        lammps.write("plumed.dat", "RESTART\n" + text)
    first = Lammps(biased.folder / "first", peer=True)
    first.write("plumed.dat", text)
    first.run(argon() + PEER_FIX + NVE + "run 50\nwrite_dump all custom half id x y z vx vy vz")
    for lammps, fix in [(biased, OUR_FIX), (peer, PEER_FIX)]:
        lammps.write("HILLS", (first.folder / "HILLS").read_text())
        start = argon() + f"read_dump {first.folder}/half 50 x y z vx vy vz\n"
        lammps.run(start + fix + NVE + "run 50" + finish())
    assert_same(biased, peer, "HILLS", "forces.txt")
    assert len(biased.table("HILLS")) == 10


def test_a_resumed_run_equals_a_whole_one(biased, kernel):
    whole = Lammps(biased.folder / "whole", environment=kernel)
    for lammps in (biased, whole):
        lammps.write("plumed.dat", NUMBERS + HILLS.replace("=c ", "=n.moment-2 ") + PRINT)
    whole.run(argon() + OUR_FIX + NVE + "run 60")
    biased.run(argon() + OUR_FIX + NVE + "run 30\nwrite_restart half\nrun 15")
    biased.run(
        "read_restart half\nneigh_modify delay 0\n" + OUR_FIX + " restart yes" + NVE + "run 30"
    )
    assert_same(biased, whole, "HILLS", "COLVAR", tolerance=1e-9)


def test_replicas_take_their_own_entries(ours, peer):
    ours.environment = with_plumed(PEER)
    text = pulled(
        "c: COORDINATION GROUPA=@replicas:{{1-9} {5,6}} GROUPB=10-108 R_0=@replicas:0.3,0.4\n"
    )
    for lammps, fix in [(ours, OUR_FIX + " takeover all"), (peer, PEER_FIX)]:
        lammps.write("plumed.dat", text)
        lammps.run(argon() + fix + NVE + "run 20", ranks=2, switches=["-partition", "2x1"])
    assert_same(ours, peer, "COLVAR.0", "COLVAR.1")


@pytest.mark.parametrize(
    ("text", "rest", "message"),
    [
        ("c: COORDINATION GROUPA=1-9 R_0=0.4 NNN=4", "", "cannot understand the following words"),
        ("c: COORDINATION GROUPA=1-999 R_0=0.4", "", "there is no atom 999"),
        ("c: COORDINATION GROUPA=nobody R_0=0.4", "", "interpret atom name nobody"),
        (COORDINATION, "run 1\ngroup last id 108\ndelete_atoms group last", "atoms can't change"),
    ],
)
def test_mistakes_are_named_in_the_users_words(biased, text, rest, message):
    biased.write("plumed.dat", text + "\nBIASVALUE ARG=c\n")
    assert message in biased.error(f"{argon()}{OUR_FIX}\n{rest}\nrun 1", ranks=2)
