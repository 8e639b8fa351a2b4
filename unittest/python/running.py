"""Runs LAMMPS for the tests. tools/run-tests sets the environment that this reads."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LMP = shlex.split(os.environ.get("GPUCOORD_LMP", str(ROOT / "build/lmp")))
LAMMPS = Path(os.environ["GPUCOORD_LAMMPS"])
PEER = Path(os.environ["GPUCOORD_PEER"])
PLUMED_2_10 = Path(os.environ["GPUCOORD_PLUMED_2_10"])

# Length, energy, mass and time of argon, and PLUMED's length and energy units, in each style.
UNITS = {
    "real": (3.4, 0.24, 40, 2150, 10, 1 / 4.184),
    "metal": (3.4, 0.0104, 40, 2.15, 10, 1 / 96.48530749925792),
    "lj": (1, 1, 1, 1, 1, 1),
}

REPORT = """
thermo_style custom step pe pxx pyy pzz pxy pxz pyz vol
thermo 50
"""

FINISH = """
print "$(pxx) $(pyy) $(pzz) $(pxy) $(pxz) $(pyz) $(vol)" file pressure{suffix}.txt
write_dump all custom forces{suffix}.txt id fx fy fz modify sort id format float %.15g
"""


def argon(units="real", seed=1):
    """108 atoms of liquid, the same on any number of ranks. Groups: one, two, A and B."""
    sigma, epsilon, mass, tau, _, _ = UNITS[units]
    cell = 1.75 * sigma
    basis = np.array([[0, 0, 0], [0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]])
    sites = (np.array(list(np.ndindex(3, 3, 3)))[:, None] + basis).reshape(-1, 3)
    sites = (sites + np.random.default_rng(1).uniform(0.1, 0.2, sites.shape)) * cell
    atoms = "\n".join(f"create_atoms 1 single {x} {y} {z} units box" for x, y, z in sites)
    return f"""
units {units}
atom_modify map array
region cell block 0 {3 * cell} 0 {3 * cell} 0 {3 * cell} units box
create_box 1 cell
{atoms}
mass 1 {mass}
pair_style lj/cut {2.2 * sigma}
pair_coeff * * {epsilon} {sigma}
neigh_modify every 1 delay 0 check yes
timestep {0.004 * tau}
variable T equal {1.2 if units == "lj" else 140}
velocity all create $T {seed} loop geom
group one id 1
group two id 2
group A id 1:40
group B id 41:108
{REPORT}
"""


def with_plumed(folder):
    """The environment that makes our fix load the PLUMED in this conda folder."""
    return {
        "PLUMED_KERNEL": str(folder / "lib/libplumedKernel.so"),
        "LD_PRELOAD": str(folder / "lib/libstdc++.so.6"),
    }


class Lammps:
    def __init__(self, folder, peer=False, environment=None):
        self.folder = folder
        self.peer = peer
        self.environment = environment or {}
        folder.mkdir(exist_ok=True)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def attempt(self, script, ranks=1, switches=()):
        self.write("in.test", script)
        environment = os.environ | self.environment
        if self.peer:
            environment.pop("PLUMED_KERNEL", None)
        command = [str(PEER / "bin/lmp")] if self.peer else LMP
        if ranks > 1:
            launcher = str(PEER / "bin/mpiexec") if self.peer else "mpiexec"
            command = [launcher, "-n", str(ranks), *command]
        return subprocess.run(
            [*command, "-in", "in.test", "-nocite", *switches],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )

    def run(self, script, **options):
        done = self.attempt(script, **options)
        assert done.returncode == 0, done.stdout[-1000:]
        return done.stdout

    def error(self, script, **options):
        done = self.attempt(script, **options)
        assert done.returncode == 1, done.stdout[-1000:]
        return done.stdout

    def table(self, name):
        return np.loadtxt(
            self.folder / name, skiprows=9 if name.startswith("forces") else 0, ndmin=2
        )


def finish(suffix=""):
    """Lines that write the final forces and pressure."""
    return FINISH.format(suffix=suffix)


def assert_same(first, second, *names, tolerance=1e-7):
    for name in names:
        a, b = first.table(name), second.table(name)
        assert a.shape == b.shape and a.size > 0, name
        # Each column on its own scale, except that a pressure is one tensor.
        scale = np.abs(b).max(axis=0)
        if name.startswith("pressure"):
            scale[:6] = scale[:6].max()
        assert (np.abs(a - b) <= tolerance * scale).all(), (
            f"{name}: {np.abs(a - b).max(axis=0)} of {scale}"
        )
