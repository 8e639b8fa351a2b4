"""Draw COLVAR, the free energy from HILLS, and a nucleus from frames.dump: crystallisation.png."""

from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

ATOMS = 256
KT = 0.0083144626 * 74  # In kJ/mol.
SOLID_BONDS = 7
NUCLEUS_SIZE = 60


def free_energy(counts: Numbers) -> Numbers:
    """In kT: minus the sum of the hills, averaged over the second half of the run."""
    _, centre, sigma, height, _ = np.loadtxt("HILLS").T
    hills = height * np.exp(-(((counts[:, None] - centre) / sigma) ** 2) / 2)
    energy: Numbers = -hills.cumsum(axis=1)[:, len(centre) // 2 :].mean(axis=1) / KT
    return energy - float(energy.min())


def read_frames() -> list[Numbers]:
    """Each has a row for each atom: its place as a share of the box, and its solid bonds."""
    frames = Path("frames.dump").read_text().split("ITEM: TIMESTEP")[1:]
    return [np.loadtxt(frame.splitlines()[9:]) for frame in frames]


def nucleus_frame(frames: list[Numbers]) -> Numbers:
    """The last with a small nucleus before the first freezing, or else the most solid one."""
    sizes = np.array([(frame[:, 3] >= SOLID_BONDS).sum() for frame in frames])
    frozen = np.flatnonzero(sizes > 0.8 * ATOMS)
    end = frozen[0] if frozen.size else sizes.argmax() + 1
    return frames[np.flatnonzero(sizes[:end] <= NUCLEUS_SIZE)[-1] if frozen.size else end - 1]


def draw_nucleus(axes: Axes, frame: Numbers) -> None:
    solid = frame[:, 3] >= SOLID_BONDS
    middle = np.angle(np.exp(2j * np.pi * frame[solid, :3]).sum(axis=0)) / (2 * np.pi)
    places = (frame[:, :3] - middle + 0.5) % 1 - 0.5
    view = np.array([[0.96, 0.28, 0], [-0.06, 0.2, 0.98], [0.27, -0.94, 0.21]])
    corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    for a, b in product(corners, repeat=2):
        if (b - a).sum() == np.abs(b - a).sum() == 1:
            axes.plot(*(view[:2] @ np.array([a, b]).T), color="0.75", linewidth=0.7, zorder=0)
    order = np.argsort(places @ view[2])
    x, y, _ = view @ places[order].T
    colours = np.where(solid[order], "tab:orange", "lightsteelblue")
    edges = np.where(solid[order], "saddlebrown", "none")
    axes.scatter(x, y, s=np.where(solid[order], 260, 18), c=colours, edgecolors=list(edges))
    axes.set(aspect="equal", title=f"{solid.sum()} solid atoms in the liquid")
    axes.axis("off")


def main() -> None:
    _, (history, profile, picture) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    time, count = np.loadtxt("COLVAR", usecols=(0, 1)).T
    history.plot(time / 1000, count, linewidth=0.7)
    history.set(xlabel="time (ns)", ylabel="atoms with an fcc environment")
    counts = np.linspace(count.min(), count.max(), 200)
    profile.plot(counts, free_energy(counts))
    profile.set(xlabel="atoms with an fcc environment", ylabel="free energy (kT)")
    draw_nucleus(picture, nucleus_frame(read_frames()))
    plt.savefig("crystallisation.png", dpi=120)


if __name__ == "__main__":
    main()
