#!/usr/bin/env python3
"""Reweight a COLVAR file to a free-energy profile with errors: profile.txt and reweight.png."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
BLOCKS = 20


def read_columns(file: Path, names: list[str]) -> Array:
    """One row for each name."""
    with file.open() as text:
        header = text.readline().split()
    if header[:2] != ["#!", "FIELDS"]:
        raise ValueError(f"{file} doesn't start with '#! FIELDS'")
    fields = header[2:]
    for name in names:
        if name not in fields:
            raise ValueError(f"{file} has no column {name}, only {', '.join(fields)}")
    return np.loadtxt(file, usecols=[fields.index(name) for name in names], ndmin=2).T


def block_sums(values: Array, weights: Array, edges: Array, blocks: int) -> Array:
    """The weight in each bin, with a row for each stretch of the run."""
    stretches = zip(np.array_split(values, blocks), np.array_split(weights, blocks), strict=True)
    return np.array([np.histogram(part, edges, weights=weight)[0] for part, weight in stretches])


def minus_log_ratio(top: Array, bottom: Array) -> tuple[Array, Array]:
    """-ln(top / bottom) of the sums over blocks, and its standard error by the jackknife.

    The error is NaN for a bin that fewer than two blocks have visited.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        whole = -np.log(top.sum(axis=0) / bottom.sum(axis=0))
        without_each = -np.log((top.sum(axis=0) - top) / (bottom.sum(axis=0) - bottom))
        return whole, np.sqrt((len(top) - 1) * without_each.var(axis=0))


def profile(values: Array, weights: Array, edges: Array) -> tuple[Array, Array]:
    """The free energy of each bin and its error, in kT, from the bin's share of all the bins."""
    sums = block_sums(values, weights, edges, BLOCKS)
    return minus_log_ratio(sums, sums.sum(axis=1, keepdims=True))


def difference(
    values: Array, weights: Array, split: float, blocks: int = BLOCKS
) -> tuple[Array, Array]:
    """The free energy below `split` less that above it, and its error, in kT."""
    below, above = block_sums(values, weights, np.array([-np.inf, split, np.inf]), blocks).T
    return minus_log_ratio(below, above)


def report(values: Array, weights: Array, times: Array, options: argparse.Namespace) -> None:
    kt, name, split = options.kt, options.variable, options.split
    low, high, bins = options.bins
    edges = np.linspace(low, high, int(bins) + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    energy, error = kt * np.array(profile(values, weights, edges))
    energy -= energy.min()
    np.savetxt(
        "profile.txt",
        np.column_stack([middles, energy, error]),
        fmt="%.6g",
        header=f"{name} F error",
    )
    label = f"F({name} < {split:g}) - F({name} > {split:g})"
    print(
        "{} = {:.4f} +/- {:.4f}".format(label, *kt * np.array(difference(values, weights, split)))
    )

    _, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    left.errorbar(middles, energy, error, marker=".", capsize=3)
    left.set(xlabel=name, ylabel="free energy F")

    ends = np.linspace(0, len(values), 11, dtype=int)[1:]
    so_far = kt * np.array([difference(values[:end], weights[:end], split) for end in ends])
    middle.errorbar(times[ends - 1], so_far[:, 0], so_far[:, 1], marker=".", capsize=3)
    middle.set(xlabel="time at the end of the run", ylabel=label)

    counts = np.geomspace(BLOCKS, min(len(values), 1000 * BLOCKS), 10).round().astype(int)
    errors = [kt * difference(values, weights, split, int(count))[1] for count in counts]
    right.semilogx(np.ptp(times) / counts, errors, marker=".")
    right.set(xlabel="time in a block", ylabel="error of that difference", ylim=(0, None))
    plt.savefig("reweight.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("variable", help="the column of the variable")
    parser.add_argument("bias", nargs="+", help="the columns of the biases to undo")
    parser.add_argument("--kt", type=float, required=True, help="kT, in the unit of the bias")
    parser.add_argument("--start", type=float, default=0, help="drop the rows before this time")
    parser.add_argument("--bins", type=float, nargs=3, required=True, metavar=("LO", "HI", "N"))
    parser.add_argument("--split", type=float, required=True, help="the border of the two states")
    options = parser.parse_args()
    low, high, bins = options.bins
    if options.kt <= 0 or low >= high or bins < 1:
        parser.error("--kt and the number of bins must be positive, and LO must be below HI")
    try:
        columns = read_columns(options.file, ["time", options.variable, *options.bias])
    except (OSError, ValueError) as problem:
        parser.error(str(problem))
    times, values, *biases = columns[:, columns[0] >= options.start]
    if len(times) < 10 * BLOCKS:
        parser.error(f"only {len(times)} rows are left, and the errors need {10 * BLOCKS} or more")
    if not values.min() < options.split < values.max():
        parser.error(f"--split must lie between {values.min():g} and {values.max():g}")
    if not ((values >= low) & (values <= high)).any():
        parser.error(f"--bins must overlap {values.min():g} to {values.max():g}")
    bias = np.sum(biases, axis=0)
    # Only ratios of weights matter, so the largest is made 1 to avoid an overflow.
    report(values, np.exp((bias - bias.max()) / options.kt), times, options)


if __name__ == "__main__":
    main()
