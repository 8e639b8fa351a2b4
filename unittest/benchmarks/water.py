"""The benchmarks' LAMMPS inputs, all on LAMMPS's SPC/E water, and how they are run."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

WIDE_CUTOFF = 11.066
WORKLOADS = {
    "ion": "one gpucoord group others r0 3.15 nn 12 mm 24 cutoff 5.0",
    "center": "mol gpucoord group others r0 3.5 tolerance 0.001 center group1",
    "shell": "ow gpucoord r0 3.2 cutoff 6.0",
    "wide": "ow gpucoord r0 3.5 tolerance 0.001",
}


def system(data: Path, copies: tuple[int, int, int]) -> str:
    return f"""
units real
atom_style full
read_data {data}
replicate {" ".join(map(str, copies))}
pair_style lj/cut/coul/long 10.0
pair_coeff * * 0.0 1.0
pair_coeff 1 1 0.15535 3.166
kspace_style pppm 1.0e-4
bond_style harmonic
angle_style harmonic
bond_coeff 1 1000.0 1.0
angle_coeff 1 100.0 109.47
group ow type 1
group one id 1
group mol id 1:3
group others subtract ow one
neighbor 2.0 bin
neigh_modify every 1 delay 0 check yes
timestep 2.0
velocity all create 300.0 6244325
fix md all nvt temp 300.0 300.0 100.0
"""


def finish(steps: int) -> str:
    return f"fix rigid all shake 0.0001 20 0 b 1 a 1\nrun {steps}\n"


def oxygens_alone(cutoff: float) -> str:
    """Turns the system into a Lennard-Jones liquid of its oxygens."""
    return f"""
group hydrogens type 2
delete_atoms group hydrogens bond yes
reset_atoms id
kspace_style none
bond_style none
angle_style none
pair_style lj/cut {cutoff}
pair_coeff * * 0.15535 2.8
"""


def our_bias(definitions: list[str], stopwatch: Path, mode: str, skip: int) -> str:
    """Weak restraints, which cost as much as strong ones and leave the water as it is."""
    lines = [f"plugin load {stopwatch}"]
    for k, definition in enumerate(definitions):
        lines += [f"compute c{k} {definition}", f"fix b{k} all gpucoord harmonic c_c{k} 1e-12 0"]
    fixes = " ".join(f"b{k}" for k in range(len(definitions)))
    return "\n".join([*lines, f"fix watch all stopwatch {mode} {skip} {fixes}\n"])


@dataclass
class Run:
    output: str

    def blocks(self, key: str) -> list[float]:
        """A figure in microseconds for each of the stopwatch's blocks."""
        line = re.findall(r"^stopwatch (.*)", self.output, re.MULTILINE)[-1]
        return [float(block[key]) for block in json.loads(line)]

    def section_us(self, name: str) -> float:
        """A row of LAMMPS's timing breakdown, for each step."""
        seconds = re.findall(rf"^{name} +\| +\S+ +\| +(\S+)", self.output, re.MULTILINE)[-1]
        steps = re.findall(r"procs for (\d+) steps", self.output)[-1]
        return 1e6 * float(seconds) / int(steps)


@dataclass
class Lammps:
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)

    def run(self, script: str, files: dict[str, str] | None = None) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in {"in.benchmark": script, **(files or {})}.items():
                Path(folder, name).write_text(text)
            done = subprocess.run(
                [*self.command, "-in", "in.benchmark", "-log", "none", "-nocite"],
                cwd=folder,
                env={**os.environ, "OMP_NUM_THREADS": "1", **self.environment},
                capture_output=True,
                text=True,
                check=False,
            )
        if done.returncode:
            raise RuntimeError(f"LAMMPS failed:\n{done.stdout[-1500:]}{done.stderr[-1500:]}")
        return Run(done.stdout)
