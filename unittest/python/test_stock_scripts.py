"""A script that runs with fix plumed or fix colvars runs with ours, and the bias acts in time."""

import numpy as np
import pytest
from running import Lammps, argon, assert_same, finish

PLUMED = "fix b all gpucoord plumed plumedfile plumed.dat outfile plumed.log\n"
SHELL = "cn: COORDINATION GROUPA=1-4 GROUPB=5-108 SWITCH={RATIONAL R_0=0.45 D_MAX=0.8}\n"
PULL = SHELL + "RESTRAINT ARG=cn AT=20 KAPPA=0.5\n"
SCALE = "e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=-0.4\nPRINT ARG=e FILE=COLVAR FMT=%.12g\n"
COLVARS = """colvar {
  name cn
  coordNum {
    group1 { atomNumbers 1 2 3 4 }
    group2 { atomNumbersRange 5-108 }
  }
}
harmonic {
  colvars cn
  centers 20
  forceConstant 0.1
}
"""
BIASES = {
    "plumed": PLUMED,
    "colvars": "fix b all gpucoord colvars cn.colvars\n",
    "restraint": "fix b all gpucoord harmonic c_cn 0.1 20\n",
}
NVE = "fix md all nve\n"
NPT = "fix md all npt temp $T $T 400 iso 500 500 2000\n"
BATH = "fix bath all langevin $T $T 200 5\n"
DIMERS = (
    argon().replace(
        "create_box 1 cell",
        "create_box 1 cell bond/types 1 extra/bond/per/atom 1 extra/special/per/atom 1",
    )
).replace("units real", "units real\natom_style bond") + (
    "bond_style harmonic\nbond_coeff 1 30 4.2\n"
    "create_bonds single/bond 1 1 2\ncreate_bonds single/bond 1 3 4\n"
    "group body id 1:3\ngroup free subtract all body\n"
    "compute cn all gpucoord ids1 1-4 ids2 5-108 r0 4.5 cutoff 8\n"
)


@pytest.fixture
def twins(tmp_path, kernel):
    pair = [Lammps(tmp_path / name, environment=kernel) for name in ("first", "second")]
    for lammps in pair:
        lammps.write("plumed.dat", PULL)
        lammps.write("cn.colvars", COLVARS)
    return pair


only_one_kernel = pytest.mark.parametrize("kernel", ["2.9"], indirect=True)


@only_one_kernel
@pytest.mark.parametrize("bias", BIASES)
@pytest.mark.parametrize(
    ("fixes", "passed", "ranks"),
    [
        ("fix stiff all shake 1e-10 99 0 b 1\n" + NPT, "shake stiff", 2),
        (NVE + "fix stiff all rattle 1e-10 99 0 b 1\n", "rattle stiff", 1),
        ("fix md free nve\nfix r body rigid single\ncompute k all ke/rigid r\n", "rigid r", 1),
        (NVE + BATH, "langevin bath", 1),
        (NPT, "npt md", 1),
    ],
)
def test_a_later_line_acts_as_if_it_came_first(twins, bias, fixes, passed, ranks):
    first, last = twins
    # This fix keeps data on the atoms, which they find by the fix's index.
    fixes += "fix kept all store/state 0 x\n"
    report = "step pe press" + (" c_k" if "ke/rigid" in fixes else "")
    rest = f"thermo_style custom {report}\nrun 20\nrun 20\n" + finish()
    rest += "write_dump all custom forces.kept id f_kept modify sort id\n"
    rest += f'print "$({report.split()[-1]})" file last.txt\n'
    assert "acts ahead" not in first.run(DIMERS + BIASES[bias] + fixes + rest, ranks=ranks)
    assert f"acts ahead of fix {passed}" in last.run(
        DIMERS + fixes + BIASES[bias] + rest, ranks=ranks
    )
    assert_same(first, last, "forces.txt", "pressure.txt", "forces.kept", "last.txt", tolerance=0)


@only_one_kernel
def test_fixes_that_were_passed_keep_their_restart_data(twins):
    lammps = twins[0]
    kept = "fix kept all store/state 0 x\n"
    dump = "run 0\nwrite_dump all custom forces.{} id f_kept modify sort id\n"
    start = argon() + NVE + BATH + kept + PLUMED + dump.format("before")
    lammps.run(start + "run 20\nwrite_restart saved\n")
    lammps.run("read_restart saved\n" + kept + dump.format("after"))
    np.testing.assert_array_equal(lammps.table("forces.before"), lammps.table("forces.after"))


PUSH = "fix push all addforce 0.3 0 0\n"
TETHER = (
    "fix tether all spring/self 2\nfix_modify tether energy yes\ndisplace_atoms A move 0.1 0 0\n"
)


def forces_of(lammps, script):
    lammps.run(argon() + script + "run 0\n" + finish())
    return lammps.table("forces.txt")[:, 1:]


@pytest.mark.parametrize(
    "fixes",
    [
        BATH + PUSH + TETHER + PLUMED,
        TETHER + PLUMED + BATH + PUSH,
        BATH + TETHER.replace("fix_modify", PUSH + PLUMED + "fix_modify"),
    ],
    ids=["last", "first", "counted_later"],
)
def test_a_bias_on_the_energy_scales_only_the_forces_of_that_energy(twins, fixes):
    biased, plain = twins
    biased.write("plumed.dat", SCALE)
    counted = forces_of(plain, TETHER + 'run 0\nprint "$(pe*4.184)" file pe.txt\n')
    everything = forces_of(plain, TETHER + BATH + PUSH)
    np.testing.assert_allclose(forces_of(biased, fixes), everything - 0.4 * counted, atol=1e-11)
    np.testing.assert_allclose(biased.table("COLVAR")[0, 1], plain.table("pe.txt"), rtol=1e-11)


@only_one_kernel
def test_a_later_fixs_energy_is_left_out_with_a_warning(biased):
    biased.write("plumed.dat", SCALE)
    assert "ENERGY leaves out the later fix spring/self" in biased.run(
        argon() + PLUMED + TETHER + "run 0"
    )


@only_one_kernel
def test_the_pressure_of_a_bias_on_a_tail_is_its_slope(biased):
    biased.write("plumed.dat", SCALE)
    # On a lattice, no pair crosses the cutoff.
    start = "units real\nlattice fcc 5.7\nregion r block 0 3 0 3 0 3\ncreate_box 1 r\n"
    start += "create_atoms 1 box\nmass 1 40\npair_style lj/cut 7.5\npair_coeff * * 0.24 3.4\n"
    start += "pair_modify tail yes\n" + PLUMED
    script = start + "compute w all pressure NULL fix\nthermo_style custom pe c_w\n"
    for scale in (1, 1 - 1e-5, (1 + 1e-5) / (1 - 1e-5)):
        script += f"change_box all x scale {scale} remap\nrun 0\n"
        script += 'print "$(f_b) $(vol) $(c_w[1])" append rows.txt\n'
    biased.run(script)
    middle, small, large = biased.table("rows.txt")
    slope = (large[0] - small[0]) / (large[1] - small[1])
    np.testing.assert_allclose(middle[2], -slope * 68568.415, rtol=1e-6)

    biased.write("plumed.dat", SCALE.replace("RESTRAINT ARG=e", "RESTRAINT ARG=(e|f)"))
    refusal = biased.error(start + NPT.replace("$T", "90") + "run 5")
    assert "use 'pair_modify tail no shift yes'" in refusal and "Step" not in refusal
    biased.write("plumed.dat", "e: ENERGY\nPRINT ARG=e FILE=COLVAR\n")
    biased.run(start + NPT.replace("$T", "90") + "run 5")


@only_one_kernel
@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("compute e all pe pair\nfix_modify b pe e\n", "e: ENERGY\nPRINT ARG=e FILE=COLVAR\n"),
        ("compute p all pressure NULL virial\nfix_modify b press p\n", "e: ENERGY\n"),
    ],
)
def test_fix_modify_takes_the_computes_that_fix_plumed_does(biased, peer, lines, text):
    for lammps, fix in ((biased, PLUMED), (peer, PLUMED.replace("gpucoord ", ""))):
        lammps.write("plumed.dat", PULL + text)
        lammps.run(DIMERS.rsplit("compute", 1)[0] + fix + lines + NVE + "run 10\n" + finish())
    assert_same(biased, peer, "forces.txt", *(["COLVAR"] if "PRINT" in text else []))


@only_one_kernel
def test_a_chosen_energy_can_be_biased_only_if_it_is_whole(twins):
    chosen, plain = twins
    for lammps in twins:
        lammps.write("plumed.dat", SCALE)
    rest = NVE + "run 10\n" + finish()
    plain.run(DIMERS + PLUMED + rest)
    for terms in ("", "pair bond"):
        chosen.run(DIMERS + PLUMED + f"compute e all pe {terms}\nfix_modify b pe e\n" + rest)
        assert_same(chosen, plain, "forces.txt", "COLVAR", tolerance=1e-12)
    for lines, message in [
        ("compute e all pe pair\nfix_modify b pe e\n", "compute e leaves out the energy of some"),
        ("fix_modify b pe nothing\n", "no compute has the ID nothing"),
        ("fix_modify b press thermo_pe\n", "compute thermo_pe gives no pressure"),
    ]:
        refusal = chosen.error(DIMERS + PLUMED + lines + rest)
        assert message in refusal and "Step" not in refusal


@only_one_kernel
@pytest.mark.parametrize("bias", ["plumed", "colvars"])
def test_the_group_is_ignored_and_the_energy_is_extensive(twins, peer, bias):
    ours = twins[0]
    line = BIASES[bias].replace(" all ", " A ")
    for lammps, fix in ((ours, line), (peer, line.replace("gpucoord ", ""))):
        lammps.write("plumed.dat", PULL)
        lammps.write("cn.colvars", COLVARS)
        rest = "thermo_style custom f_b\nthermo_modify norm yes format float %.12g\nrun 0\nrun 0\n"
        output = lammps.run(argon() + fix + rest + finish().split("\n")[2])
        lammps.write("energy.txt", output.split("f_b")[-1].split()[0])
        assert lammps is peer or "Group will be ignored" in output
    assert_same(ours, peer, "forces.txt", "energy.txt")


@only_one_kernel
@pytest.mark.parametrize(
    ("bias", "moves", "is_refused"),
    [
        (PLUMED, "gcmc 5 0 5 1 77 140 -1 0.3", True),
        (PLUMED.replace("plumed.dat", "watch.dat"), "gcmc 5 0 5 1 77 140 -1 0.3", False),
        (PLUMED, "widom 5 5 1 77 140", False),
        (
            "compute n A gpucoord r0 4\nfix b all gpucoord linear c_n 1\n",
            "widom 5 5 1 77 140",
            True,
        ),
        (
            "compute n B gpucoord r0 4\nfix b all gpucoord linear c_n 1\n",
            "widom 5 5 1 7 140",
            False,
        ),
    ],
)
def test_monte_carlo_that_would_miss_the_bias_is_refused(twins, bias, moves, is_refused):
    twins[0].write("watch.dat", SHELL + "PRINT ARG=cn FILE=COLVAR\n")
    done = twins[0].attempt(argon() + bias + f"fix mc A {moves}\nrun 10")
    assert done.returncode == is_refused
    assert ("would ignore the bias: add 'full_energy'" in done.stdout) == is_refused
    assert ("Step" in done.stdout) != is_refused


@only_one_kernel
def test_a_path_integral_gets_the_bias_before_it_turns_the_forces(twins):
    first, last = twins
    beads = "fix beads all pimd/nvt method nmpimd fmass 1.0 temp 50 nhc 4\n"
    start = DIMERS + "timestep 0.5\nvariable bead world 0 1\n"
    options = {"ranks": 2, "switches": ["-partition", "2x1"]}
    rest = "run 5\n" + finish("${bead}")
    first.run(start + BIASES["restraint"] + beads + rest, **options)
    last.run(start + beads + BIASES["restraint"] + rest, **options)
    assert_same(first, last, "forces0.txt", "forces1.txt", tolerance=0)
    assert "must be defined before fix pimd/nvt beads" in last.error(DIMERS + beads + PLUMED)
