"""Turn HILLS into a free-energy surface with `plumed sum_hills`: fes.dat and surface.png."""

import subprocess

import matplotlib.pyplot as plt
import numpy as np

BINS = 80


def main() -> None:
    grid = ["--min", "0.22,3", "--max", "0.68,7", "--bin", f"{BINS - 1},{BINS - 1}"]
    command = ["plumed", "--no-mpi", "sum_hills", "--hills", "HILLS", "--mintozero", *grid]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    distance, hydration, energy = np.loadtxt("fes.dat", usecols=(0, 1, 2)).T.reshape(3, BINS, BINS)
    figure, axes = plt.subplots(figsize=(5, 3.8), layout="constrained")
    filled = axes.contourf(distance, hydration, energy, levels=14)
    figure.colorbar(filled, label="free energy (kJ/mol)")
    axes.set(xlabel="Na-Cl distance (nm)", ylabel="water oxygens around Na$^+$")
    plt.savefig("surface.png", dpi=120)


if __name__ == "__main__":
    main()
