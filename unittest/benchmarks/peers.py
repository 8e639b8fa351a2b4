"""Times fix colvars and fix plumed in conda-forge's LAMMPS, from inside the step."""

import re
from pathlib import Path
from statistics import mean

import water

# Both lists are renewed at this interval. With a skin of 2 it is the longest that stays exact: the
# fastest of 12,000 oxygens moves 1 angstrom in about 25 steps.
LIST_STEPS = 20

CLOCK = '''
python start here """
import time
times = []
def start(lmp, vflag):
    times.append(-time.perf_counter())
def stop(lmp, vflag):
    times[-1] += time.perf_counter()
def report():
    print("peer", *times, flush=True)
"""
python report exists
fix start all python/invoke 1 post_force start
{}
fix stop all python/invoke 1 post_force stop
'''


def colvars(workload: str, atoms: int, listed: bool) -> tuple[str, dict[str, str]]:
    def oxygens(first: int) -> str:
        return "atomNumbers " + " ".join(map(str, range(first, atoms, 3)))

    pair_list = f"pairListFrequency {LIST_STEPS}\ntolerance" if listed else "#"
    if workload == "wide":
        body = f"selfCoordNum {{\ngroup1 {{ {oxygens(1)} }}\ncutoff 3.5\n{pair_list} 0.001\n}}"
    else:
        groups = f"group1 {{ atomNumbers 1 }}\ngroup2 {{ {oxygens(4)} }}"
        body = (
            f"coordNum {{\n{groups}\ncutoff 3.15\nexpNumer 12\nexpDenom 24\n{pair_list} 0.0039\n}}"
        )
    bias = "harmonic {\ncolvars cv\ncenters 0\nforceConstant 1e-12\n}"
    text = f"colvarsTrajFrequency 0\ncolvar {{\nname cv\n{body}\n}}\n{bias}\n"
    return "fix b all colvars bias.in", {"bias.in": text}


def plumed(workload: str, atoms: int, listed: bool) -> tuple[str, dict[str, str]]:
    if workload == "wide":
        groups, switch, cutoff = f"GROUPA=1-{atoms}:3", "R_0=3.5", water.WIDE_CUTOFF
    else:
        groups, switch, cutoff = f"GROUPA=1 GROUPB=4-{atoms}:3", "R_0=3.15 NN=12 MM=24", 5.0
    pair_list = f"NLIST NL_CUTOFF={cutoff + 2} NL_STRIDE={LIST_STEPS}" if listed else ""
    text = f"""UNITS LENGTH=A
cv: COORDINATION {groups} SWITCH={{RATIONAL {switch} D_MAX={cutoff}}} {pair_list}
RESTRAINT ARG=cv AT=0 KAPPA=1e-12
"""
    return "fix b all plumed plumedfile bias.in outfile plumed.log", {"bias.in": text}


def step_us(
    folder: Path, data: Path, copies: tuple[int, int, int], peer: str, workload: str
) -> float:
    """The mean over whole list intervals, with a list or without, whichever is quicker."""
    atoms = 4500 * copies[0] * copies[1] * copies[2]
    lammps = water.Lammps([str(folder / "bin/lmp")], {"PYTHONHOME": str(folder)})
    steps = LIST_STEPS * (1 if workload == "wide" else 3)

    def timed(fix: str, files: dict[str, str]) -> float:
        script = water.system(data, copies) + CLOCK.format(fix) + water.finish(steps)
        output = lammps.run(script + "python report invoke\n", files).output
        seconds = re.findall(r"^peer (.*)", output, re.MULTILINE)[-1].split()[-steps:]
        return 1e6 * mean(map(float, seconds))

    bias = {"Colvars": colvars, "PLUMED": plumed}[peer]
    if workload == "wide":
        # A step without a list is the same work as renewing the list.
        return timed(*bias(workload, atoms, True))
    # At this scale, the clock's own calls into Python count.
    quicker = min(timed(*bias(workload, atoms, listed)) for listed in (True, False))
    return quicker - timed("", {})
