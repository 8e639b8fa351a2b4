"""gpucoord/check, the citation reminder, and how PLUMED is found."""

import os
import subprocess

import pytest
from running import LMP, PEER, Lammps, argon, with_plumed

PLUMED = """
cn: COORDINATION GROUPA=1-40 GROUPB=41-108 R_0=0.4
r: DRMSD REFERENCE=absent.pdb LOWER_CUTOFF=0 UPPER_CUTOFF=1
a: ANGLES GROUP=1-40 MEAN
METAD ARG=cn SIGMA=0.5 HEIGHT=0.4 PACE=10
PRINT ARG=cn FILE=COLVAR
"""

COLVARS = """
colvar {
  name n
  extendedLagrangian on
  extendedFluctuation 0.1
  selfCoordNum { group1 { atomNumbersRange 1-40 } }
}
"""

STUDY = """
log study.log
include ${system}.lmp # It's a variable.
variable before equal $(pe)
dump d all atom 1 frames
restart 1 saved
shell touch touched
print "text" file printed
fix mean all ave/time 1 1 1 c_thermo_temp file means
fix md all nvt temp $T $T 100
variable stage loop 2
label again
if "${stage} == 1" then "write_data data" &
   "fix b all plumed plumedfile plumed.dat outfile plumed.log" &
elif "${stage} == 2" "unfix b" "fix\tc all colvars input.colvars tstat md output out"
run 1000000000
next stage
jump SELF again
label forever
run 1000000000
jump SELF forever
"""


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def check(lammps, script):
    command = [*LMP, "-log", "none", "-var", "system", "argon"]
    return subprocess.run(
        command,
        input=f"gpucoord/check {script}\n",
        cwd=lammps.folder,
        env=os.environ | with_plumed(PEER),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_check_follows_a_study_and_leaves_its_folder_alone(ours, ending):
    ours.write("argon.lmp", argon().replace("mass 1", "#"))
    ours.write("in.study", STUDY.replace("\n", ending))
    ours.write("plumed.dat", PLUMED)
    ours.write("input.colvars", COLVARS)
    ours.write("COLVAR", "An earlier job's rows")
    before = files_in(ours.folder)
    done = check(ours, "in.study")
    assert done.returncode == 0, done.stdout[-2000:]
    assert files_in(ours.folder) == before
    assert "COORDINATION (cn) is taken over" in done.stdout
    assert "ANGLES (a) stays with PLUMED" in done.stdout
    assert "selfCoordNum" in done.stdout.split("Fix gpucoord c", 1)[1]
    assert "can't be followed without the rest of the script: variable before" in done.stdout
    assert "has 2 bias(es)" in done.stdout and "Loop time" not in done.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "can't read in.study"),
        ("include in.study", "nested too deeply"),
        ("jump SELF", "doesn't end"),
        (argon() + "fix b all plumed plumedfile absent.dat", "absent.dat"),
        (argon() + "run 10", "comes to no fix plumed"),
    ],
    ids=["no script", "includes", "loop", "no file", "no bias"],
)
def test_the_check_names_a_mistake(ours, text, message):
    if text is not None:
        ours.write("in.study", text)
    done = check(ours, "in.study")
    assert done.returncode == 1 and message in done.stdout


def test_a_run_cites_only_the_methods_that_it_uses(ours):
    script = argon() + "compute q all gpucoord/steinhardt r0 4 cutoff 5\nrun 0\n"
    output = subprocess.check_output(LMP, input=script, cwd=ours.folder, text=True)
    assert "doi:10.1103/PhysRevB.28.784" in output and "Piaggi" not in output


@pytest.mark.parametrize("variable", ["CONDA_PREFIX", "PATH", "LD_PRELOAD"])
def test_plumed_is_found_without_being_named(tmp_path, variable):
    library = with_plumed(PEER)["LD_PRELOAD"]
    (tmp_path / "plumed").symlink_to(PEER / "bin/plumed")
    settings = {
        "CONDA_PREFIX": str(PEER),
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        # As if it were linked into LAMMPS.
        "LD_PRELOAD": f"{library} {with_plumed(PEER)['PLUMED_KERNEL']}",
    }
    environment = {"PLUMED_KERNEL": "", "LD_PRELOAD": library, variable: settings[variable]}
    lammps = Lammps(tmp_path / "run", environment=environment)
    lammps.write("plumed.dat", PLUMED.split("r:")[0] + "PRINT ARG=cn FILE=COLVAR\n")
    lammps.run(argon() + "fix b all gpucoord plumed plumed.dat\nrun 0")
    assert lammps.table("COLVAR")[0, 1] > 0
