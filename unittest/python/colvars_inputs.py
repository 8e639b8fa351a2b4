"""Pieces of Colvars files, and of the scripts that run them."""

import re

A, B = "atomNumbersRange 1-40", "atomNumbersRange 41-108"
MD = "fix md all nve\n"
HEAD = "colvarsTrajFrequency 5\n"


def component(kind, first, second="", rest=""):
    groups = f"group1 {{\n{first}\n}}\n" + (f"group2 {{\n{second}\n}}\n" if second else "")
    return f"{kind} {{\n{groups}{rest}\n}}\n"


def colvar(name, components, rest=""):
    return f"colvar {{\nname {name}\noutputAppliedForce on\n{rest}\n{components}}}\n"


def harmonic(name, centre, rest="forceConstant 0.02"):
    return f"harmonic {{\ncolvars {name}\ncenters {centre}\noutputEnergy on\n{rest}\n}}\n"


ION = component("coordNum", "atomNumbers 1", B, "cutoff 5")
APART = component("distance", "atomNumbers 1 3", "atomNumbers 50")
GRID = "width 0.1\nlowerBoundary 0\nupperBoundary 12\n"
HILLS = "metadynamics {\ncolvars n\nhillWeight 0.1\nhillWidth 2\nnewHillFrequency 10\n}\n"
METADYNAMICS = colvar("n", ION, GRID) + HILLS
EXTENDED = "extendedLagrangian on\nextendedFluctuation 0.1\nextendedTemp 140\n"
EABF = colvar("n", ION, GRID + EXTENDED) + "abf {\ncolvars n\nfullSamples 2\n}\n"


def version_in(log):
    """The date of the Colvars that wrote this log."""
    return re.search(r"collective variables module, version ([0-9-]+)", log)[1]


def fix(lammps, config, keywords=""):
    """The line of our fix, or of fix colvars in a folder called stock."""
    lammps.write("bias.colvars", HEAD + config)
    lammps.write("index.ndx", "[ b ]\n" + " ".join(map(str, range(108, 40, -2))) + "\n")
    word = "" if lammps.folder.name == "stock" else "gpucoord "
    return f"fix b all {word}colvars bias.colvars {keywords}\n"
