"""Draw the manual's pictures of the switching functions, of a step and of a tile."""

from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

IMAGES = Path(__file__).parent / "images"


def switching_functions() -> None:
    x = np.linspace(0.001, 2.5, 400)
    curves = {
        "rational (nn 6, mm 12)": 1 / (1 + x**6),
        "exp": np.exp(-x),
        "gaussian": np.exp(-(x**2) / 2),
        "tanh": 1 - np.tanh(x),
        "smap (a 4, b 3)": (1 + (2 ** (4 / 3) - 1) * x**4) ** (-3 / 4),
        "cosinus": np.where(x < 1, (1 + np.cos(np.pi * x)) / 2, 0),
        "cubic": np.where(x < 1, (x - 1) ** 2 * (1 + 2 * x), 0),
    }
    _, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for name, values in curves.items():
        axes.plot(x, values, "--" if name == "cubic" else "-", label=name)
    axes.set(xlabel="x = (r - d0) / r0", ylabel="s")
    axes.legend()
    plt.savefig(IMAGES / "switching.png", dpi=100)


def step() -> None:
    lanes = {"LAMMPS": 2, "the batch": 1, "the host": 0}
    boxes = {
        "positions": (0, "LAMMPS"),
        "force field": (3, "LAMMPS"),
        "forces": (6, "LAMMPS"),
        "track\nthe sites": (0, "the batch"),
        "sort, search,\nprune (if due)": (1, "the batch"),
        "forward:\nwalk, sweep": (2, "the batch"),
        "reduce\nto values": (3, "the batch"),
        "slopes of\nrestraints": (4, "the batch"),
        "backward:\nwalk, sweep": (5, "the batch"),
        "spread\nto atoms": (6, "the batch"),
        "PLUMED or Colvars:\none wait": (3.5, "the host"),
    }
    positions, force_field, forces, *stages, peer = boxes
    arrows = [(positions, force_field), (force_field, forces), (stages[3], peer), (peer, stages[4])]
    arrows += pairwise([positions, *stages, forces])
    _, axes = plt.subplots(figsize=(10.5, 3), layout="constrained")
    drawn = {}
    for name, (column, lane) in boxes.items():
        frame = {"boxstyle": "round,pad=0.5", "fc": f"C{lanes[lane]}", "alpha": 0.2}
        drawn[name] = axes.text(column, lanes[lane], name, ha="center", va="center", bbox=frame)
    for start, end in arrows:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        axes.annotate(
            "",
            drawn[end].get_position(),
            drawn[start].get_position(),
            arrowprops={"arrowstyle": "->", **ends},
        )
    axes.set(xlim=(-0.5, 6.5), ylim=(-0.4, 2.3), xticks=[], frame_on=False)
    axes.set_yticks(list(lanes.values()), list(lanes))
    axes.tick_params(length=0)
    plt.savefig(IMAGES / "step.png", dpi=90)


def tile() -> None:
    random = np.random.default_rng(3)
    rows, columns = random.uniform(0, 4, (8, 2)), random.uniform(0, 4, (8, 2)) + np.array([5, 0.5])
    near = np.linalg.norm(rows[:, None] - columns, axis=2) < 4.5
    _, (space, mask) = plt.subplots(
        1, 2, figsize=(8, 3.3), width_ratios=[2, 1], layout="constrained"
    )
    for row, column in np.argwhere(near):
        space.plot(*np.array([rows[row], columns[column]]).T, color="0.8", zorder=0)
    for name, sites in (("row cluster", rows), ("column cluster", columns)):
        space.scatter(sites[:, 0], sites[:, 1], s=220, label=name)
        for number, (x, y) in enumerate(sites):
            space.text(x, y, str(number), ha="center", va="center", color="white")
    space.set(aspect="equal", xticks=[], yticks=[], title="pairs within the list radius")
    space.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, markerscale=0.5)
    mask.imshow(near, cmap="Greys", vmax=3)
    for row, column in np.ndindex(8, 8):
        mask.text(column, row, str(8 * column + row), ha="center", va="center", fontsize=7)
    mask.set(
        xticks=range(8), yticks=range(8), xlabel="column", ylabel="row", title="bits of the mask"
    )
    plt.savefig(IMAGES / "tile.png", dpi=100)


if __name__ == "__main__":
    switching_functions()
    step()
    tile()
