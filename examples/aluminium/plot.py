"""Draw the pair entropy over time, and against the global Q6, from COLVAR: aluminium.png."""

import matplotlib.pyplot as plt
import numpy as np

time, entropy, q6, _ = np.loadtxt("COLVAR").T
_, (history, states) = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
history.plot(time / 1000, entropy, linewidth=0.7)
history.set(xlabel="time (ns)", ylabel="pair entropy of an atom (k)")
states.scatter(q6, entropy, s=4)
states.axvline(0.575, color="0.6", linestyle="--", label="perfect fcc")
states.set(xlabel="global Q6")
states.legend()
plt.savefig("aluminium.png", dpi=120)
