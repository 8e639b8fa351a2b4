"""Draw the manual's pictures of the switching functions, of a graph, of a step and of a tile."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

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


def draw_boxes(
    axes: Axes, boxes: Mapping[str, tuple[float, float, str]], arrows: list[tuple[str, str]]
) -> None:
    drawn = {}
    for name, (x, y, colour) in boxes.items():
        frame = {"boxstyle": "round,pad=0.5", "fc": colour, "alpha": 0.2}
        drawn[name] = axes.text(x, y, name, ha="center", va="center", bbox=frame)
    for start, end in arrows:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        axes.annotate(
            "",
            drawn[end].get_position(),
            drawn[start].get_position(),
            arrowprops={"arrowstyle": "->", **ends},
        )


def graph() -> None:
    boxes = {
        "sites:\noxygens": (0, 1, "C0"),
        "pair sum:\nq6": (1, 1.8, "C1"),
        "pair sum:\ncoordination": (1, 0.2, "C1"),
        "pair sum:\nlocal average": (2, 1.8, "C1"),
        "map:\nfilter": (3, 1, "C2"),
        "cluster": (4, 1, "C3"),
        "reduce:\nmean": (3.5, 1.8, "C4"),
        "reduce:\nsum": (5, 1, "C4"),
    }
    sites, q6, count, average, chosen, cluster, mean, total = boxes
    arrows = [(sites, count), (count, chosen), (average, mean)]
    arrows += pairwise([sites, q6, average, chosen, cluster, total])
    _, axes = plt.subplots(figsize=(8.5, 2.6), layout="constrained")
    draw_boxes(axes, boxes, arrows)
    axes.set(xlim=(-0.5, 5.5), ylim=(-0.2, 2.2), xticks=[], yticks=[], frame_on=False)
    plt.savefig(IMAGES / "graph.png", dpi=90)


def step() -> None:
    lanes = {"LAMMPS": 2, "the engine": 1, "the host": 0}
    boxes = {
        "positions": (0, "LAMMPS"),
        "force field": (3, "LAMMPS"),
        "forces": (6, "LAMMPS"),
        "track\nthe sites": (0, "the engine"),
        "sort, search,\nprune (if due)": (1, "the engine"),
        "the nodes,\nforward": (2, "the engine"),
        "reduce\nto values": (3, "the engine"),
        "slopes of\nrestraints": (4, "the engine"),
        "the nodes,\nbackward": (5, "the engine"),
        "spread\nto atoms": (6, "the engine"),
        "PLUMED or Colvars:\none wait": (3.5, "the host"),
    }
    positions, force_field, forces, *stages, peer = boxes
    arrows = [(positions, force_field), (force_field, forces), (stages[3], peer), (peer, stages[4])]
    arrows += pairwise([positions, *stages, forces])
    _, axes = plt.subplots(figsize=(10.5, 3), layout="constrained")
    placed = {name: (x, lanes[lane], f"C{lanes[lane]}") for name, (x, lane) in boxes.items()}
    draw_boxes(axes, placed, arrows)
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
    graph()
    step()
    tile()
