"""A hot EAM crystal, whose quick step hides nothing of what a bias costs."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ION = "all gpucoord group copper r0 3.15 nn 12 mm 24 cutoff 5.0 ids1 "
SHELL = "copper gpucoord r0 3.2 cutoff 6.0"
COLVARS_ION = """
colvarsTrajFrequency 0
colvar {
  name n
  coordNum {
    group1 { atomNumbers 1 }
    group2 { atomNumbersRange 2-LAST }
    cutoff 3.15
    expNumer 12
    expDenom 24
    tolerance 0.004
  }
}
harmonic {
  colvars n
  centers 0
  forceConstant 1e-12
}
"""


class Bias(NamedTuple):
    computes: list[str]
    plumed: str = ""  # Without this, each compute gets a harmonic restraint.
    colvars: str = ""  # A file that takes the place of all the above.
    peer: str = ""  # A per-atom compute of LAMMPS's, evaluated on each step in place of a bias.


def ions(count: int) -> Bias:
    return Bias([ION + str(1 + 19 * k) for k in range(count)])


def reductions(*names: str) -> Bias:
    return Bias([f"{SHELL} reduce {name}" for name in names])


def unedited(action: str, argument: str) -> Bias:
    return Bias([], f"UNITS LENGTH=A\nc: {action}\nRESTRAINT ARG={argument} AT=0 KAPPA=1e-12\n")


def biases(atoms: int) -> dict[str, Bias]:
    metadynamics = "c0: EXTRACV NAME=c0\nMETAD ARG=c0 SIGMA=0.2 HEIGHT=1e-9 PACE=500\n"
    return {
        "ion": ions(1),
        "20ions": ions(20),
        "100ions": ions(100),
        "200ions": ions(200),
        "shell": Bias([SHELL]),
        "general": Bias(["copper gpucoord r0 1.2 d0 2 nn 6 mm 10 cutoff 6.0"]),
        "morethan": reductions("morethan 12 6 12"),
        "3moments": reductions("mean", "moment 2", "moment 3"),
        "4reductions": reductions("morethan 12 6 12", "lessthan 14 6 12", "moment 2", "softmax 1"),
        "metad": Bias([ION + "1"], metadynamics),
        "plumed-ion": unedited(
            f"COORDINATION GROUPA=1 GROUPB=1-{atoms} SWITCH={{RATIONAL R_0=3.15 NN=12 D_MAX=5}}",
            "c",
        ),
        "plumed-shell": unedited(
            f"COORDINATIONNUMBER SPECIES=1-{atoms} SWITCH={{RATIONAL R_0=3.2 D_MAX=6}} MEAN",
            "c.mean",
        ),
        "colvars-ion": Bias([], colvars=COLVARS_ION.replace("LAST", str(atoms))),
        "q6": Bias(["copper gpucoord/steinhardt r0 3.0 nn 12 cutoff 3.6"]),
        "orientorder": Bias([], peer="orientorder/atom degrees 1 6 nnn NULL cutoff 3.6"),
        "plumed-q6": unedited(
            f"Q6 SPECIES=1-{atoms} SWITCH={{RATIONAL R_0=3 NN=12 D_MAX=3.6}} MEAN", "c.mean"
        ),
        "plumed-envsim": unedited(
            f"ENVIRONMENTSIMILARITY SPECIES=1-{atoms} SIGMA=0.45 CRYSTAL_STRUCTURE=FCC "
            "LATTICE_CONSTANTS=3.7 MORE_THAN={RATIONAL R_0=0.5 NN=12}",
            "c.morethan",
        ),
    }


def system(potential: Path, cells: int) -> str:
    return f"""
units metal
lattice fcc 3.70
region cube block 0 {cells} 0 {cells} 0 {cells}
create_box 1 cube
create_atoms 1 box
pair_style eam
pair_coeff 1 1 "{potential}"
group copper type 1
velocity all create 3200 4711 loop geom
neighbor 1.0 bin
neigh_modify every 1 delay 5 check yes
timestep 0.002
fix md all nve
run 300
"""


def switches(name: str, bias: Bias) -> tuple[str, str]:
    """The commands that switch a bias on, and off. It is too weak to change the trajectory."""
    if bias.peer:
        mean = "compute m all reduce ave c_p[1]\nfix b all ave/time 1 1 1 c_m\n"
        return f"compute p all {bias.peer}\n{mean}", "unfix b\nuncompute m\nuncompute p\n"
    numbers = range(len(bias.computes))
    fixes = [f"harmonic c_c{k} 1e-12 0" for k in numbers]
    if bias.plumed:
        fixes = [f"plumed {name}.dat {' '.join(f'c_c{k}' for k in numbers)} outfile plumed.log"]
    if bias.colvars:
        fixes = [f"colvars {name}.dat"]
    on = [f"compute c{k} {bias.computes[k]}" for k in numbers]
    on += [f"fix b{k} all gpucoord {fix}" for k, fix in enumerate(fixes)]
    off = [f"unfix b{k}" for k in range(len(fixes))] + [f"uncompute c{k}" for k in numbers]
    return "\n".join(on) + "\n", "\n".join(off) + "\n"


def step_times(
    lmp: list[str], tree: Path, cells: int, names: list[str], steps: int, rounds: int
) -> dict[str, list[tuple[float, float]]]:
    """For each bias and round, a biased step and the mean of the unbiased ones beside it, in us."""
    known = biases(4 * cells**3)
    run = f"run {steps}\n"
    script = system(tree / "bench/Cu_u3.eam", cells) + run
    with tempfile.TemporaryDirectory() as folder:
        for name in names * rounds:
            Path(folder, f"{name}.dat").write_text(known[name].plumed or known[name].colvars)
            on, off = switches(name, known[name])
            script += on + run + off + run
        Path(folder, "in").write_text(script)
        done = subprocess.run(
            [*lmp, "-in", "in", "-log", "none"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode != 0:
        raise RuntimeError((done.stdout + done.stderr)[-1000:])
    us = [1e6 * float(t) / steps for t in re.findall(r"Loop time of (\S+)", done.stdout)[1:]]
    pairs = [(us[k], (us[k - 1] + us[k + 1]) / 2) for k in range(1, len(us), 2)]
    return {name: pairs[k :: len(names)] for k, name in enumerate(names)}
