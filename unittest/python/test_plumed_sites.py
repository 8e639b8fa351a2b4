"""PLUMED's groups, centres and fixed atoms mean in our sums what they mean in fix plumed."""

import pytest
from running import PEER, argon, assert_same, finish, with_plumed
from test_plumed_takeover import (
    NVE,
    OUR_FIX,
    PEER_FIX,
    PRINT,
    SHELL,
    columns,
    compare,
    is_2_9,
    pulled,
)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_centre_of_mass_keeps_the_masses_of_the_first_step(biased, peer, ranks):
    system = argon().replace("create_box 1", "create_box 2").replace("mass 1", "mass *")
    system += "mass 2 5\nset atom 2*3 type 2\nset atom 60*80 type 2\n"
    changes = """
minimize 0 0 0 0
mass 2 9
run 10
set atom 1 type 2
mass 1 70
run 10
"""
    if ranks == 1:  # Its choices depend on the ranks.
        changes += "fix mc all atom/swap 1 20 7 1e6 types 1 2\nrun 10\n"
    text = f"""
a: COM ATOMS=1-3
b: CENTER ATOMS=58-62 MASS
c: COM ATOMS=a,b,9
n: COORDINATION GROUPA=a,b,c GROUPB=20-108 {SHELL}
d: DISTANCE ATOMS=a,b
"""
    for lammps in (biased, peer):
        lammps.write("plumed.dat", pulled(text))
    # Our own compute follows the present masses, in the same batch.
    own = """
compute own all gpucoord/distance all ids1 1-3 ids2 4 component x
fix watch all gpucoord linear c_own 0
group first id 1:3
"""
    check = 'print "$(f_watch[1]) $(x[4]-xcm(first,x))" file own.txt\n'
    # With the bias out of the energy, both accept the same swaps.
    rest = "\nfix_modify b energy no" + NVE + changes + finish()
    biased.run(system + own + OUR_FIX + " takeover all" + rest + check, ranks=ranks)
    peer.run(system + PEER_FIX + rest)
    assert_same(biased, peer, "forces.txt")
    ours, lammps = biased.table("own.txt")[0]
    assert ours == pytest.approx(lammps, abs=1e-9)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_fixed_atom_has_plumeds_virial_in_a_constant_box(biased, peer, ranks):
    text = f"""
p: FIXEDATOM AT=1.2,0.3,-0.7
q: FIXEDATOM AT=0.1,0.9,2.5
n: COORDINATION GROUPA=p,q GROUPB=1-108 {SHELL}
"""
    if is_2_9(biased):
        text += f"""
c: COORDINATIONNUMBER SPECIES=1-108 {SHELL} LOWMEM
s: INSPHERE DATA=c ATOM=p RADIUS={{CUBIC D_0=0.3 D_MAX=0.7}} SUM
"""
    moved = "\nchange_box all x final -2 15.85 units box" + NVE
    compare(biased, peer, pulled(text), moved + "run 10", ranks=ranks)
    assert_same(biased, peer, "pressure.txt")


def test_groups_remove_sort_and_number_their_atoms(biased, peer):
    text = """
a: COM ATOMS=1-4
b: CENTER ATOMS=7,9
once: GROUP ATOMS=5,b,6,500,5,a,5,b REMOVE=5,b,77,400-600
sorted: GROUP ATOMS=b,30,a,12,12 SORT
single: GROUP ATOMS=110,40-30:-5,b,35,a UNIQUE
late: GROUP ATOMS=@allatoms REMOVE=1-105
n: COORDINATION GROUPA=once,sorted GROUPB=single,late PAIR SWITCH={EXP R_0=0.5}
"""
    compare(biased, peer, pulled(text), NVE + "run 10")


def test_this_plumed_chains_a_centre_in_list_order_after_molinfo_whole(biased, peer):
    pdb = "".join(
        f"ATOM  {k:5}  CA  ALA A{k:4}    {6.0 * k:8.3f}   0.000   0.000  1.00  1.00\n"
        for k in (1, 2, 3)
    )
    text = "MOLINFO STRUCTURE=row.pdb WHOLE\nv: CENTER ATOMS=1,3,2\n"
    text += f"c: COORDINATION GROUPA=v GROUPB=4-108 {SHELL}\n"
    compare(biased, peer, {"plumed.dat": pulled(text), "row.pdb": pdb}, NVE + "run 10")


def test_many_centres_leave_the_made_up_labels_as_they_were(ours, peer):
    ours.environment = with_plumed(PEER)
    text = "UNITS ENERGY=kcal/mol\nDISTANCE ATOMS=1,2\n"
    text += "".join(f"v{k}: COM ATOMS={k % 50 + 1},{k % 7 + 51}\n" for k in range(1100))
    text += f"c: COORDINATION GROUPA=v3,v900 GROUPB=60-108 {SHELL}\nDISTANCE ATOMS=v5,9\n"
    text += "RESTRAINT ARG=c AT=0 KAPPA=0.01\n" + PRINT
    compare(ours, peer, text, NVE + "run 10")
    assert "@1104_bias" in columns(ours)


@pytest.mark.parametrize("takeover", ["auto", "none"])
def test_a_mistyped_range_never_reaches_plumed(biased, takeover):
    biased.write("plumed.dat", f"c: COORDINATION GROUPA=1 GROUPB=1-2000000 {SHELL}\n")
    output = biased.error(f"{argon()}{OUR_FIX} takeover {takeover}\nrun 0", ranks=2)
    assert "COORDINATION c on line 1: there is no atom 2000000" in output


@pytest.mark.parametrize("count", ["CLUSTER_NATOMS CLUSTERS=dfs", "EXTRACV NAME=size"])
def test_hills_on_a_count_are_refused_before_the_first_step(biased, count):
    text = f"""
links: CONTACT_MATRIX ATOMS=1-108 SWITCH={{CUBIC D_0=0.3 D_MAX=0.36}}
dfs: DFSCLUSTERING MATRIX=links
n: {count}
root: CUSTOM ARG=n FUNC=sqrt(x) PERIODIC=NO
COMMITTOR ARG=n BASIN_LL1=200 BASIN_UL1=300
PRINT ARG=n,root FILE=COLVAR
"""
    script = f"{argon()}compute size all gpucoord/cluster cutoff 3.6\n{OUR_FIX}\n"
    biased.write("plumed.dat", text)
    biased.run(script + NVE + "run 2")
    assert biased.table("COLVAR")[-1, 1] >= 1
    biased.write("plumed.dat", text + "METAD ARG=root SIGMA=1 HEIGHT=1 PACE=1\n")
    output = biased.error(script + NVE + "run 2")
    assert "exerts no force" in output and not (biased.folder / "HILLS").exists()
