"""fix gpucoord plumed, on the real PLUMED and beside LAMMPS's own fix plumed."""

import numpy as np
import pytest
from running import (
    LAMMPS,
    PEER,
    PLUMED_2_10,
    REPORT,
    UNITS,
    Lammps,
    argon,
    assert_same,
    finish,
    with_plumed,
)

OUR_VARIABLES = "cn: EXTRACV NAME=cn\nd: EXTRACV NAME=d\n"
OUR_FIX = "fix b all gpucoord plumed plumed.dat c_cn c_d outfile plumed.log "
PEER_FIX = "fix b all plumed plumedfile plumed.dat outfile plumed.log\n"
WHOLE_FILE = PEER_FIX.replace("all", "all gpucoord")
NVE = "fix md all nve\n"
NPT = "fix md all npt temp $T $T 400 aniso 500 500 2000\n"
METAD = "m: METAD ARG=cn,d SIGMA=0.5,{width} HEIGHT=0.4 PACE=10 FMT=%24.12g {more}\n"
HILLS = METAD.format(width=0.02, more="")


def computes(sigma=3.4):
    return f"""
compute cn A gpucoord group B r0 {1.2 * sigma} cutoff {2 * sigma} path tiles
compute d one gpucoord/distance two
"""


def peer_variables(sigma=0.34):
    switch = f"SWITCH={{RATIONAL R_0={1.2 * sigma} D_MAX={2 * sigma}}}"
    return f"cn: COORDINATION GROUPA=1-40 GROUPB=41-108 {switch}\nd: DISTANCE ATOMS=1,2\n"


def run_both(biased, peer, bias, rest=NVE + "run 200", keywords="", head="", ranks=1):
    biased.write("plumed.dat", head + OUR_VARIABLES + bias)
    peer.write("plumed.dat", head + peer_variables() + bias)
    biased.run(argon() + computes() + OUR_FIX + keywords + "\n" + rest + finish(), ranks=ranks)
    peer.run(argon() + PEER_FIX + rest + finish())
    assert_same(biased, peer, "forces.txt", "pressure.txt")


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("units", "head", "length"),
    [
        ("real", "", 0.34),
        ("metal", "", 0.34),
        ("lj", "", 1),
        ("real", "UNITS LENGTH=A ENERGY=kcal/mol TIME=fs\n", 3.4),
    ],
)
def test_metadynamics_gives_the_hills_of_fix_plumed(biased, peer, units, head, length, ranks):
    tempered = METAD.format(width=length / 20, more="BIASFACTOR=5 {}")
    biased.write("plumed.dat", head + OUR_VARIABLES + tempered.format(""))
    peer.write(
        "plumed.dat",
        head + peer_variables(length) + tempered.format(f"TEMP={1.2 if units == 'lj' else 140}"),
    )
    rest = NVE + "run 200" + finish()
    biased.run(argon(units) + computes(UNITS[units][0]) + OUR_FIX + "temp $T\n" + rest, ranks=ranks)
    peer.run(argon(units) + PEER_FIX + rest)
    # LAMMPS's Boltzmann constant and PLUMED's differ in the seventh digit.
    assert_same(
        biased,
        peer,
        "HILLS",
        "forces.txt",
        "pressure.txt",
        tolerance=1e-7 if units == "lj" else 1e-5,
    )
    assert len(biased.table("HILLS")) == 20


def hills_after(lammps, runs, keywords="", system=None, bias=HILLS):
    lammps.write("plumed.dat", OUR_VARIABLES + bias)
    lammps.run((system or argon()) + computes() + OUR_FIX + keywords + "\n" + NVE + runs)
    return lammps.table("HILLS")


@pytest.mark.parametrize("runs", ["run 100\nrun 100", "run 100\nrun 0\nrun 100 pre no"])
def test_two_runs_give_the_hills_of_one(biased, runs):
    # The set-up of a run sees the hill of its own step, which the end of the last run didn't. That
    # hill has no slope at its centre.
    np.testing.assert_allclose(hills_after(biased, runs), hills_after(biased, "run 200"), rtol=1e-9)


def test_a_restart_continues_the_hills(biased):
    whole = hills_after(biased, "run 200")
    hills_after(biased, "run 100\nwrite_restart half.restart")
    again = "read_restart half.restart\nneigh_modify delay 0\n"
    np.testing.assert_allclose(
        hills_after(biased, "run 100", "restart yes", again), whole, rtol=1e-8
    )


def test_minimisers_and_trials_leave_no_hill(biased):
    every_step = HILLS.replace("PACE=10", "PACE=1")
    trials = "fix mc all widom 1 3 1 771 $T full_energy\nrun 20\nunfix mc\nminimize 0 0 10 30"
    with_trials = hills_after(biased, trials, bias=every_step)
    np.testing.assert_allclose(
        with_trials, hills_after(biased, "run 20", bias=every_step), rtol=1e-9
    )


def test_a_bias_with_a_stride(biased, peer):
    run_both(
        biased, peer, "RESTRAINT ARG=cn,d AT=200,0.5 KAPPA=0.01,50 STRIDE=4\n", NVE + "run 102"
    )
    script = (
        argon()
        + computes()
        + OUR_FIX
        + "\n"
        + NVE
        + "thermo_style custom step c_cn f_b[1]\nrun 3\n"
    )
    assert "same 1" in biased.run(script + 'print "same $(abs(c_cn-f_b[1])<1e-9)"')


def test_a_strided_bias_on_the_energy_brings_no_old_force_back(biased):
    bias = "RESTRAINT ARG=d AT=0 SLOPE=100 STRIDE=2\nRESTRAINT ARG=e AT=0 SLOPE=1e-6 STRIDE=3\n"
    biased.write("plumed.dat", "d: DISTANCE ATOMS=1,2\ne: ENERGY\n" + bias)
    watch = 'fix w all print 1 "$(sqrt(fx[1]^2+fy[1]^2+fz[1]^2))" file force\n'
    biased.run(argon() + "pair_coeff * * 0 3.4\n" + WHOLE_FILE + watch + "run 6")
    # Twice the slope, in kcal/mol per angstrom.
    np.testing.assert_allclose(biased.table("force")[-6:, 0], [0, 20 / 4.184] * 3, atol=1e-12)


def test_reset_cell_has_a_box_though_all_sums_are_taken_over(biased, peer):
    text = (
        "RESET_CELL\n" + peer_variables().splitlines()[0] + "\nRESTRAINT ARG=cn AT=5 KAPPA=0.01\n"
    )
    for lammps, fix in ((biased, WHOLE_FILE), (peer, PEER_FIX)):
        lammps.write("plumed.dat", text)
        lammps.run(argon() + fix + NVE + "run 2" + finish())
    assert_same(biased, peer, "forces.txt", "pressure.txt")


def test_strides_in_a_rerun_count_the_steps_of_the_dump(ours, peer):
    ours.environment = with_plumed(PEER)
    record = "dump d all custom 3 frames id x y z\nrun 12\nundump d\n"
    for lammps, fix in ((ours, WHOLE_FILE), (peer, PEER_FIX)):
        lammps.write("plumed.dat", peer_variables() + "PRINT ARG=cn FILE=COLVAR STRIDE=2\n")
        lammps.run(argon() + NVE + record + fix + "rerun frames dump x y z")
    np.testing.assert_allclose(ours.table("COLVAR")[:, 0], 0.0086 * np.array([0, 6, 12]))
    assert_same(ours, peer, "COLVAR")


def test_the_stop_flag_ends_only_that_run(biased):
    biased.write(
        "plumed.dat",
        OUR_VARIABLES + "t: TIME\nCOMMITTOR ARG=t STRIDE=10 BASIN_LL1=0.25 BASIN_UL1=0.3\n",
    )
    runs = 'run 100\nprint "first $(step)"\nunfix b\nrun 100\nprint "second $(step)"'
    output = biased.run(argon() + computes() + OUR_FIX + "\n" + NVE + runs, ranks=3)
    assert "first 30" in output and "second 130" in output


def test_file_based_walkers_share_their_hills(biased):
    def second_walker_energy(first_has_run):
        for walker in [0, 1] if first_has_run else [1]:
            walkers = f"WALKERS_N=2 WALKERS_ID={walker} WALKERS_DIR=. WALKERS_RSTRIDE=10"
            biased.write(
                "plumed.dat",
                OUR_VARIABLES + f"METAD ARG=cn SIGMA=20 HEIGHT=0.4 PACE=10 {walkers}\n",
            )
            biased.run(
                argon()
                + computes()
                + OUR_FIX
                + "\n"
                + NVE
                + 'run 50\nprint "$(f_b)" file energy.txt'
            )
        return biased.table("energy.txt").item()

    alone = second_walker_energy(first_has_run=False)
    (biased.folder / "HILLS.1").unlink()
    assert second_walker_energy(first_has_run=True) > 1.5 * alone > 0


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_function_of_coordination_and_volume_under_npt(biased, peer, ranks):
    bias = "v: VOLUME\nf: CUSTOM ARG=cn,v FUNC=x/y PERIODIC=NO\nRESTRAINT ARG=f AT=25 KAPPA=0.5\n"
    run_both(biased, peer, bias + HILLS, NPT + "run 200", "atoms yes", ranks=ranks)
    assert_same(biased, peer, "HILLS")


@pytest.mark.parametrize("ranks", [1, 3])
def test_virtual_atoms_and_a_changing_list_of_atoms(biased, peer, ranks):
    bias = """c: COM ATOMS=1-4
e: DISTANCE ATOMS=c,50
n: COORDINATION GROUPA=7 GROUPB=8-108 R_0=0.4 NLIST NL_CUTOFF=0.6 NL_STRIDE=10
RESTRAINT ARG=e,n,cn AT=0.5,3,150 KAPPA=100,2,0.01
"""
    run_both(biased, peer, bias, keywords="takeover none", ranks=ranks)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_bias_on_the_energy(biased, ours, ranks):
    """E/2 as a bias is the same as a potential 1.5 times as deep. (fix plumed's ENERGY includes
    its own last bias, so it is no reference.)"""
    biased.write(
        "plumed.dat", OUR_VARIABLES + "e: ENERGY\nRESTRAINT ARG=e,cn AT=0,0 SLOPE=0.5,0.4184\n"
    )
    rest = NPT + "run 100" + finish() + 'print "$(pe)" file energy.txt'
    biased.run(argon() + computes() + OUR_FIX + "atoms yes\n" + rest, ranks=ranks)
    deeper = Lammps(ours.folder / "deeper")
    deeper.run(
        argon()
        + computes()
        + "pair_coeff * * 0.36 3.4\nfix b all gpucoord linear c_cn 0.1\n"
        + rest
    )
    assert_same(biased, deeper, "forces.txt", "pressure.txt", "energy.txt")


def test_coordination_and_a_torsion_of_the_peptide(biased, peer):
    system = f"""
units real
atom_style full
pair_style lj/charmm/coul/charmm 8 10
bond_style harmonic
angle_style charmm
dihedral_style charmm
improper_style harmonic
read_data {LAMMPS}/examples/peptide/data.peptide
neigh_modify delay 0
timestep 0.5
group solute id 1:84
group oxygens type 13
{REPORT}
"""
    bias = "phi: TORSION ATOMS=1,7,8,9\nMETAD ARG=cn,phi SIGMA=1,0.05 HEIGHT=5 PACE=5 FMT=%24.12g\n"
    theirs = "cn: COORDINATION GROUPA=1-84 GROUPB=85-2004:3 SWITCH={RATIONAL R_0=0.3 D_MAX=0.7}\n"
    biased.write("plumed.dat", "cn: EXTRACV NAME=cn\n" + bias)
    peer.write("plumed.dat", theirs + bias)
    fix = "compute cn solute gpucoord group oxygens r0 3 cutoff 7\nfix b all gpucoord plumed plumed.dat c_cn atoms yes\n"
    biased.run(system + fix + NVE + "run 50" + finish(), ranks=2)
    peer.run(system + PEER_FIX + NVE + "run 50" + finish())
    assert_same(biased, peer, "HILLS", "forces.txt", "pressure.txt")


WALKERS = METAD.format(width=0.02, more="WALKERS_MPI")
TWO_WALKERS = "variable w world 0 1\nvariable seed world 11 22\n" + argon(seed="${seed}")


def our_walkers(lammps, bias=WALKERS):
    lammps.write("plumed.dat", OUR_VARIABLES + bias)
    return TWO_WALKERS + computes() + OUR_FIX + "\n" + NVE + "run 100" + finish("$w")


def test_mpi_walkers_match_fix_plumed(ours, peer):
    ours.environment = with_plumed(PEER)
    ours.run(our_walkers(ours), ranks=3, switches=["-partition", "1", "2"])
    peer.write("plumed.dat", peer_variables() + WALKERS)
    peer.run(
        TWO_WALKERS + PEER_FIX + NVE + "run 100" + finish("$w"),
        ranks=2,
        switches=["-partition", "2x1"],
    )
    assert_same(ours, peer, "HILLS", "forces0.txt", "forces1.txt", "pressure0.txt", "pressure1.txt")
    assert len(ours.table("HILLS")) == 20


def test_mpi_walkers_never_run_unconnected(ours):
    ours.environment = with_plumed(PLUMED_2_10)  # Built for MPICH.
    done = ours.attempt(our_walkers(ours), ranks=2, switches=["-partition", "2x1"])
    logs = "".join(log.read_text() for log in ours.folder.glob("*.[01]"))
    assert (
        done.returncode != 0 and "built with the MPI library of this LAMMPS" in done.stdout + logs
    )
    assert "start LAMMPS with -partition" in ours.error(argon() + computes() + OUR_FIX)


def test_independent_partitions_keep_their_own_files(biased):
    biased.run(our_walkers(biased, HILLS), ranks=2, switches=["-partition", "2x1"])
    assert len(biased.table("HILLS.0")) == len(biased.table("HILLS.1")) == 10
    assert (biased.table("HILLS.0") != biased.table("HILLS.1")).any()


@pytest.mark.parametrize(
    ("text", "rest", "message"),
    [
        ("v: VOLUME", "atoms no", "VOLUME in plumed.dat needs atoms, the box or the energy"),
        ("x: EXTRACV NAME=x", "", "has EXTRACV NAME=x, but no compute has that ID"),
        ("x:EXTRACV NAME=cn", "", "'x:EXTRACV' needs a space"),
        ("x: EXTRACV NAME = cn", "", "with no spaces between them"),
        ("RESTRAINT ARG=cn AT=1 KAPA=1", "", "KAPA"),
        ("f: CUSTOM ARG=cn FUNC=sqrt(-x) PERIODIC=NO\nBIASVALUE ARG=f", "", "not a finite number"),
        # Only the first rank meets these two.
        ("METAD ARG=cn SIGMA=1 HEIGHT=1 PACE=9 GRID_MIN=-9 GRID_MAX=-1", "", "outside the grid"),
        (
            "t: DISTANCE ATOMS=1,9\nf: CUSTOM ARG=t FUNC=sqrt(-x) PERIODIC=NO\nBIASVALUE ARG=f",
            "",
            "PLUMED's force on atom 1 is not a number",
        ),
        (HILLS, "\nrun 1\ntimestep 1", "the timestep can't change"),
        (
            HILLS,
            "atoms yes\nrun 1\ngroup last id 108\ndelete_atoms group last",
            "the number of atoms can't change",
        ),
        ("t: DISTANCE ATOMS=1,999", "atoms yes", "999"),
    ],
)
def test_errors_name_the_cause(biased, text, rest, message):
    biased.write("plumed.dat", OUR_VARIABLES + text + "\n")
    assert message in biased.error(argon() + computes() + OUR_FIX + rest + "\nrun 1", ranks=2)


def test_distances_and_counts_combine_only_in_one_unit(biased):
    fix = "compute mix all gpucoord/combine 1 c_cn 2 c_d\nfix b all gpucoord plumed plumed.dat c_mix\n"
    script = argon() + computes() + fix + 'run 0\nprint "$(f_b/f_b[1]) $(f_b[2])" file slope.txt'
    bias = "mix: EXTRACV NAME=mix\nBIASVALUE ARG=mix\n"
    biased.write("plumed.dat", bias)
    assert "adds distances to counts" in biased.error(script)
    biased.write("plumed.dat", "UNITS LENGTH=A\n" + bias)
    biased.run(script)
    np.testing.assert_allclose(biased.table("slope.txt"), [[1 / 4.184] * 2])


def test_without_a_kernel_the_error_says_how_to_get_one(ours):
    ours.environment = {"PLUMED_KERNEL": "/no/such/kernel.so"}
    ours.write("plumed.dat", OUR_VARIABLES)
    assert "-c conda-forge plumed" in ours.error(argon() + computes() + OUR_FIX, ranks=2)


def test_a_kernel_that_needs_a_newer_libstdcxx_says_so(ours):
    ours.environment = {"PLUMED_KERNEL": with_plumed(PEER)["PLUMED_KERNEL"]}
    ours.write("plumed.dat", OUR_VARIABLES)
    done = ours.attempt(argon() + computes() + OUR_FIX)
    if done.returncode == 0:
        pytest.skip("this system's libstdc++ is new enough")
    assert f"export LD_PRELOAD={with_plumed(PEER)['LD_PRELOAD']}" in done.stdout


def test_beside_fix_colvars(biased, peer):
    colvars = """colvar {
  name e
  distance {
    group1 { atomNumbers 5 }
    group2 { atomNumbers 9 }
  }
}
harmonic {
  colvars e
  centers 4
  forceConstant 2
}
"""
    for lammps in (biased, peer):
        lammps.write("e.colvars", colvars)
    run_both(biased, peer, HILLS, "fix cv all colvars e.colvars\n" + NVE + "run 100")
