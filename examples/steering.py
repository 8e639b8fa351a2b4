"""Draws a steered run from its samples.txt, for the examples' own plot scripts."""

import matplotlib.pyplot as plt
import numpy as np


def plot_steering(variable: str, energy_unit: str) -> None:
    target, value, work = np.loadtxt("samples.txt").T
    _, (left, right) = plt.subplots(1, 2, figsize=(8, 3.5), layout="constrained")
    left.plot(target, value, linewidth=0.8)
    left.plot(target, target, "k--")
    left.set(xlabel="target", ylabel=variable)
    right.plot(target, work)
    right.set(xlabel="target", ylabel=f"work ({energy_unit})")
    plt.savefig("steering.png", dpi=120)
