"""A hot EAM crystal, whose quick step hides nothing of what a bias costs."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from turns import taking_turns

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


COLVARS_DISTANCE = """
colvar {
  name d
  distance {
    group1 { atomNumbers 2 }
    group2 { atomNumbers 7 }
  }
}
harmonic {
  colvars d
  centers 0
  forceConstant 1e-12
}
"""
BONDS = "SWITCH={RATIONAL R_0=3 NN=12 D_MAX=3.6}"
WITHIN_6 = "SWITCH={RATIONAL R_0=3.2 D_MAX=6}"
# These rows need PLUMED 2.10 or the OPES module, so they are measured only on request.
OPTIONAL = {"plumed-entropy", "plumed-matrix", "plumed-q6+opes"}


class Bias(NamedTuple):
    computes: list[str]
    plumed: str = ""  # Without this, each compute gets a harmonic restraint.
    colvars: str = ""  # A file that takes the place of all the above.
    peer: str = ""  # A per-atom compute of LAMMPS's, evaluated on each step in place of a bias.
    stock: bool = False  # The file goes to fix plumed or fix colvars.

    def with_cuda_coordination(self, library: Path) -> "Bias":
        """For fix plumed. The library is the build of PLUMED 2.10's plugins/cudaCoord."""
        action = self.plumed.replace("COORDINATION", "CUDACOORDINATION")
        action = re.sub(r"SWITCH=\{RATIONAL (.*)\}", r"\1", action)
        return self._replace(plumed=f"LOAD FILE={library}\n{action}", stock=True)

    def under_stock_fix(self) -> "Bias":
        """With the neighbour lists that those would be given, renewed every 20 steps."""
        plumed = re.sub(r"(COORDINATION .*)", r"\1 NLIST NL_CUTOFF=7 NL_STRIDE=20", self.plumed)
        colvars = self.colvars.replace("tolerance", "pairListFrequency 20\ntolerance")
        return self._replace(plumed=plumed, colvars=colvars, stock=True)


class Size(NamedTuple):
    cells: int  # Along the box.
    steps: int  # In a block.
    rounds: int  # At least. Up to 30 times as many follow while the median is uncertain.
    barostat: bool = False
    biased_steps: int = 0  # In a biased block, if they are fewer.

    def __str__(self) -> str:
        return f"copper{' under npt' if self.barostat else ''}, {4 * self.cells**3} atoms"


def ions(count: int) -> Bias:
    return Bias([ION + str(1 + 19 * k) for k in range(count)])


def reductions(*names: str) -> Bias:
    return Bias([f"{SHELL} reduce {name}" for name in names])


def unedited(lines: str, arguments: str, more: str = "") -> Bias:
    """The first of the lines gets the label c."""
    pulls = "".join(f"RESTRAINT ARG={one} AT=0 KAPPA=1e-18\n" for one in arguments.split())
    return Bias([], f"UNITS LENGTH=A\nc: {lines}\n{pulls}{more}\n")


def plumed_files(atoms: int) -> dict[str, Bias]:
    ion = f"COORDINATION GROUPA=1 GROUPB=2-{atoms} SWITCH={{RATIONAL R_0=3.15 NN=12 D_MAX=5}}"
    q6 = f"Q6 SPECIES=1-{atoms} {BONDS} MEAN LOWMEM"
    chain = "WHOLEMOLECULES ENTITY0=1-300\ng: GYRATION ATOMS=1-300\nt: TORSION ATOMS=1,4,7,10"
    starts = range(1, min(atoms, 3000), 3)
    centres = "".join(f"\nm{k}: COM ATOMS={k}-{k + 2}" for k in starts)
    axes = " ".join(f"MOL{n}={k},{k + 1},{k + 2}" for n, k in enumerate(starts, 1))
    return {
        "distance": unedited("DISTANCE ATOMS=2,7", "c"),
        "ion": unedited(ion, "c"),
        "ion+distance": unedited(f"{ion}\nd: DISTANCE ATOMS=2,7", "c d"),
        "ion+chain": unedited(f"{ion}\n{chain}", "c g t"),
        "shell": unedited(f"COORDINATIONNUMBER SPECIES=1-{atoms} {WITHIN_6} MEAN LOWMEM", "c.mean"),
        "coordination": unedited(f"COORDINATION GROUPA=1-{atoms} {WITHIN_6}", "c"),
        "energy": unedited("ENERGY", "c"),
        "q6": unedited(q6, "c.mean"),
        "q6+volume": unedited(f"{q6}\nv: VOLUME", "c.mean v"),
        "q6+energy": unedited(f"{q6}\nv: VOLUME\ne: ENERGY", "c.mean v e"),
        "q6+opes": unedited(q6, "", "OPES_METAD ARG=c.mean PACE=50 BARRIER=30 TEMP=1300 SIGMA=1"),
        "q6+dump": unedited(q6, "c.mean", "DUMPMULTICOLVAR DATA=c STRIDE=1000 FILE=q6.xyz"),
        "local-q6": unedited(
            f"{q6}\nl: LOCAL_Q6 SPECIES=c {BONDS} MORE_THAN={{RATIONAL R_0=0.5}} LOWMEM",
            "l.morethan",
        ),
        "average-q6": unedited(f"{q6}\nl: LOCAL_AVERAGE SPECIES=c {BONDS} MEAN LOWMEM", "l.mean"),
        "envsim": unedited(
            f"ENVIRONMENTSIMILARITY SPECIES=1-{atoms} SIGMA=0.45 CRYSTAL_STRUCTURE=FCC "
            "LATTICE_CONSTANTS=3.7 MORE_THAN={RATIONAL R_0=0.5 NN=12}",
            "c.morethan",
        ),
        "molecules": unedited(
            f"GROUP ATOMS=1{centres}\n"
            f"n: COORDINATIONNUMBER SPECIES={','.join(f'm{k}' for k in starts)} {WITHIN_6} MEAN",
            "n.mean",
        ),
        "smac": unedited(
            f"MOLECULES {axes}\ns: SMAC SPECIES=c SWITCH={{RATIONAL R_0=4 D_MAX=6}} MEAN "
            "KERNEL1={GAUSSIAN CENTER=0 SIGMA=0.5} SWITCH_COORD={EXP R_0=4}",
            "s.mean",
        ),
        "entropy": unedited(f"PAIRENTROPY GROUP=1-{atoms} MAXR=6 GRID_BIN=60 BANDWIDTH=0.1", "c"),
        "matrix": unedited(
            f"CONTACT_MATRIX GROUP=1-{atoms} {WITHIN_6}\no: ONES SIZE={atoms}\n"
            "n: MATRIX_VECTOR_PRODUCT ARG=c,o\nm: MEAN ARG=n PERIODIC=NO",
            "m",
        ),
    }


def biases(atoms: int) -> dict[str, Bias]:
    metadynamics = "c0: EXTRACV NAME=c0\nMETAD ARG=c0 SIGMA=0.2 HEIGHT=1e-9 PACE=500\n"
    colvars_ion = COLVARS_ION.replace("LAST", str(atoms))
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
        "q6": Bias(["copper gpucoord/steinhardt r0 3.0 nn 12 cutoff 3.6"]),
        "orientorder": Bias([], peer="orientorder/atom degrees 1 6 nnn NULL cutoff 3.6"),
        "colvars-ion": Bias([], colvars=colvars_ion),
        "colvars-ion+distance": Bias([], colvars=colvars_ion + COLVARS_DISTANCE),
    } | {f"plumed-{name}": bias for name, bias in plumed_files(atoms).items()}


@contextmanager
def hot_crystal(lmp: list[str], potential: Path, size: Size) -> Iterator[str]:
    """Heats it once, and gives the commands that go on from there."""
    cube = f"0 {size.cells} " * 3
    model = f"""
pair_style eam
pair_coeff 1 1 "{potential}"
group copper type 1
neighbor 1.0 bin
neigh_modify every 1 delay 5 check yes
timestep 0.002
fix md all {"npt temp 1300 1300 0.2 tri 0 0 2" if size.barostat else "nve"}
"""
    with tempfile.TemporaryDirectory() as folder:
        heating = f"""
units metal
atom_modify map yes
lattice fcc 3.70
region cube {f"prism {cube} 0 0 0" if size.barostat else f"block {cube}"}
create_box 1 cube
create_atoms 1 box
{model}
velocity all create 3200 4711 loop geom
run 300
write_restart {folder}/hot
"""
        subprocess.run(
            [*lmp, "-log", "none"], input=heating, stdout=subprocess.DEVNULL, text=True, check=True
        )
        yield f"atom_modify map yes\nread_restart {folder}/hot\n{model}"


def bias_commands(bias: Bias) -> str:
    """The bias is too weak to change how the atoms move."""
    if bias.peer:
        mean = "compute m all reduce ave c_p[1]\nfix b all ave/time 1 1 1 c_m\n"
        return f"compute p all {bias.peer}\n{mean}"
    numbers = range(len(bias.computes))
    fixes = [f"harmonic c_c{k} 1e-12 0" for k in numbers]
    if bias.plumed:
        values = " ".join(f"c_c{k}" for k in numbers)
        fixes = [f"plumed plumedfile bias.dat {values} outfile plumed.log"]
    if bias.colvars:
        fixes = ["colvars bias.dat"]
    lines = [f"compute c{k} {bias.computes[k]}" for k in numbers]
    style = "" if bias.stock else "gpucoord"
    lines += [f"fix b{k} all {style} {fix}" for k, fix in enumerate(fixes)]
    return "\n".join(lines) + "\n"


def median_ratio(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    """With its standard error, from the ranks that bound the median with 95% confidence."""
    ratios = sorted(biased / plain for biased, plain in pairs)
    outside = max(round((len(ratios) + 1) / 2 - 0.98 * len(ratios) ** 0.5) - 1, 0)
    return median(ratios), (ratios[-1 - outside] - ratios[outside]) / (2 * 1.96)


def is_settled(pairs: list[tuple[float, float]], size: Size) -> bool:
    if len(pairs) < size.rounds:
        return False
    ratio, error = median_ratio(pairs)
    if ratio < 2:
        return len(pairs) >= 30 * size.rounds or error <= 0.008
    # Nothing hangs on the third decimal of a bias that doubles the step.
    return len(pairs) >= 10 * size.rounds or error <= 0.008 * ratio


def fix_shares(lmp: list[str], tree: Path, size: Size, biases: list[Bias]) -> list[list[float]]:
    """For each bias and round, the percentage of a run that LAMMPS's timer gives to all fixes.

    It resolves a cheap bias, whose cost is less than two runs of one input differ by.
    """

    def share(script: str, bias: Bias) -> float:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "bias.dat").write_text(bias.plumed or bias.colvars)
            commands = f"{script}{bias_commands(bias)}run {size.steps}\n"
            output = subprocess.check_output(lmp, input=commands, cwd=folder, text=True)
        return float(re.findall(r"^Modify .* (\S+)$", output, re.MULTILINE)[-1])

    with hot_crystal(lmp, tree / "bench/Cu_u3.eam", size) as script:
        return [[share(script, bias) for _ in range(size.rounds)] for bias in biases]


def step_times(
    lmp: list[str], tree: Path, size: Size, known: dict[str, Bias]
) -> Iterator[tuple[str, list[tuple[float, float]]]]:
    """For each bias and round, a biased step and the mean of the unbiased ones beside it, in us."""
    with (
        hot_crystal(lmp, tree / "bench/Cu_u3.eam", size) as script,
        taking_turns(lmp, script, "") as plain,
    ):
        for name, bias in known.items():
            with taking_turns(
                lmp, script + bias_commands(bias), bias.plumed or bias.colvars
            ) as biased:
                steps = size.biased_steps or size.steps
                biased(steps)
                before = plain(size.steps)
                pairs: list[tuple[float, float]] = []
                while not is_settled(pairs, size):
                    step, after = biased(steps), plain(size.steps)
                    pairs.append((step, (before + after) / 2))
                    before = after
            yield name, pairs
