"""Turn samples.txt into a free-energy profile with MBAR: profile.txt and profile.png."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from pymbar import MBAR

Array = NDArray[np.float64]
KT = 0.0019872067 * 300  # kcal/mol
SETTLING = 0.2  # The share of each window that is dropped.


def profile(samples: Array, edges: Array, kt: float) -> Array:
    """The free energy in each bin, in kT, from rows of (k, centre, value)."""
    windows = np.unique(samples[:, :2], axis=0)
    values = [samples[(samples[:, :2] == window).all(axis=1), 2] for window in windows]
    values = [series[int(SETTLING * len(series)) :] for series in values]
    pooled = np.concatenate(values)
    bias = windows[:, :1] / 2 * (pooled - windows[:, 1:]) ** 2 / kt
    # The last state, with no bias and no samples, is the one that we want.
    states = np.vstack([bias, np.zeros_like(pooled)])
    weights = MBAR(states, [*map(len, values), 0], solver_protocol="robust").weights()[:, -1]
    density, _ = np.histogram(pooled, edges, weights=weights)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(density.max()) - np.log(density))


def main() -> None:
    edges = np.linspace(3.9, 6.6, 19)
    middles = (edges[1:] + edges[:-1]) / 2
    energy = KT * profile(np.loadtxt("samples.txt"), edges, KT)
    np.savetxt("profile.txt", np.column_stack([middles, energy]), header="cn kcal/mol")
    _, axes = plt.subplots(figsize=(5, 3.5), layout="constrained")
    axes.plot(middles, energy, "o-")
    axes.set(xlabel="water oxygens around Na$^+$", ylabel="free energy (kcal/mol)")
    plt.savefig("profile.png", dpi=120)


if __name__ == "__main__":
    main()
