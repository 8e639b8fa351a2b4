"""Draw samples.txt as steering.png."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from steering import plot_steering

plot_steering("waters near the centre of mass", "kcal/mol")
