"""The benchmarks' rows for whole runs of copper, under our fix and under the stock fixes."""

import argparse
import math
import os
import shlex
from collections.abc import Iterable, Iterator
from statistics import mean, median, stdev

import copper
from copper import Bias, Size

Row = tuple[str, str]
KOKKOS = shlex.split("-k on g 1 -sf kk -pk kokkos newton on neigh half")
CORES = sorted(os.sched_getaffinity(0))
# These use few atoms or few pairs. Every other file takes the stock fixes up to seconds a step.
CHEAP_FILES = ["plumed-distance", "plumed-ion", "plumed-ion+chain", "colvars-ion+distance"]
# The peer's PLUMED has the modules for these.
STOCK_FILES = [*CHEAP_FILES, "plumed-shell"]
ORDER_FILES = ["plumed-q6", "plumed-envsim"]


def standard_error(values: list[float]) -> float:
    return stdev(values) / math.sqrt(len(values))


def with_error(values: list[float], digits: int) -> str:
    if len(values) == 1:
        return f"{values[0]:.{digits}f}"
    return f"{mean(values):.{digits}f} +- {standard_error(values):.{digits}f}"


class CopperRows:
    """Each part needs a LAMMPS with MANYBODY, and a PLUMED that it can find."""

    def __init__(self, options: argparse.Namespace, lmp: list[str]) -> None:
        self.options = options
        self.lmp = lmp

    def chosen(self, size: Size, usual: Iterable[str] = ()) -> dict[str, Bias]:
        if self.options.cells and size.cells not in self.options.cells:
            return {}
        known = copper.biases(4 * size.cells**3)
        names = (
            self.options.biases or usual or (name for name in known if name not in copper.OPTIONAL)
        )
        return {name: known[name] for name in names}

    def measure(self, lmp: list[str], size: Size, biases: dict[str, Bias]) -> Iterator[Row]:
        if not biases:
            return
        for name, pairs in copper.step_times(lmp, self.options.lammps.resolve(), size, biases):
            ratio, error = copper.median_ratio(pairs)
            step = median(plain for _, plain in pairs)
            fix = ", stock fix" if biases[name].stock else ""
            yield (
                f"{size}, {name}{fix}: biased / unbiased ({step:.0f} us)",
                f"{ratio:.3f} +- {error:.3f} in {len(pairs)} rounds",
            )

    def beside_stock(
        self, launcher: list[str], ours: list[str], stock: list[str], size: Size, threads: int = 1
    ) -> Iterator[Row]:
        """The same files under our fix, and under fix plumed or fix colvars."""
        files = self.chosen(size, STOCK_FILES)
        yield from self.measure(launcher + ours, size, files)
        cheap = {name: files.pop(name).under_stock_fix() for name in CHEAP_FILES if name in files}
        yield from self.measure(launcher + stock, size, cheap)
        # Only the costly files gain by PLUMED's threads, which must be free to spread.
        yield from self.measure(
            ["env", f"PLUMED_NUM_THREADS={threads}", *(launcher if threads == 1 else []), *stock],
            size._replace(biased_steps=max(2, 2000 // size.cells**3), rounds=4),
            {name: bias.under_stock_fix() for name, bias in files.items()},
        )

    def pinned(self) -> list[str]:
        """A step under KOKKOS is bound by the host's launches, and so by which core it runs on."""
        return ["taskset", "--cpu-list", ",".join(map(str, CORES[-2:]))]

    def cpu_copper(self) -> Iterator[Row]:
        size = Size(10, 10, 40)
        return self.measure(self.lmp, size, self.chosen(size))

    def cpu_stock(self) -> Iterator[Row]:
        peer = [str(self.options.peer / "bin/lmp")]
        for size in (Size(6, 20, 40), Size(10, 10, 30), Size(20, 4, 20)):
            yield from self.beside_stock([], self.lmp, peer, size)

    def cpu_shares(self) -> Iterator[Row]:
        """Needs a LAMMPS with PLUMED and COLVARS."""
        for size in (Size(6, 2000, 4), Size(10, 500, 4), Size(20, 100, 4)):
            files = self.chosen(size, CHEAP_FILES)
            if not files:
                continue
            pairs = [one for bias in files.values() for one in (bias, bias.under_stock_fix())]
            tree = self.options.lammps.resolve()
            plain, *shares = copper.fix_shares(self.lmp, tree, size, [Bias([]), *pairs])
            added = [with_error([one - mean(plain) for one in some], 1) for some in shares]
            for name, ours, stock in zip(files, added[::2], added[1::2], strict=True):
                yield f"{size}, {name}: % of a step, ours and stock", f"{ours}, {stock}"

    def mpi_stock(self) -> Iterator[Row]:
        """The same with a rank on each core. Both programs must work with the mpiexec at hand."""
        peer = [str(self.options.peer / "bin/lmp")]
        for size in (Size(6, 100, 15), Size(10, 40, 15), Size(20, 20, 10)):
            yield from self.beside_stock(["mpiexec", "-n", str(len(CORES))], self.lmp, peer, size)

    def gpu_stock(self) -> Iterator[Row]:
        """Needs a LAMMPS with KOKKOS, PLUMED and COLVARS."""
        lmp = self.lmp + KOKKOS
        for cells in (6, 10, 20):
            yield from self.beside_stock(self.pinned(), lmp, lmp, Size(cells, 60, 20), len(CORES))

    def gpu_cuda_coordination(self) -> Iterator[Row]:
        """Needs the same, PLUMED 2.10 and --cuda-coordination."""
        if not self.options.cuda_coordination:
            raise SystemExit("gpu_cuda_coordination needs --cuda-coordination")
        library = self.options.cuda_coordination.resolve()
        lmp = self.pinned() + self.lmp + KOKKOS
        for cells in (6, 10, 20):
            ours = self.chosen(Size(cells, 60, 20), ["plumed-ion", "plumed-coordination"])
            theirs = {name: bias.with_cuda_coordination(library) for name, bias in ours.items()}
            yield from self.measure(lmp, Size(cells, 60, 20), ours)
            yield from self.measure(lmp, Size(cells, 60, 5, biased_steps=20), theirs)

    def gpu_copper(self) -> Iterator[Row]:
        """Needs a LAMMPS with KOKKOS."""
        lmp = self.pinned() + self.lmp + KOKKOS
        yield from self.measure(lmp, Size(20, 100, 20), self.chosen(Size(20, 100, 20)))
        for size in (Size(6, 100, 25), Size(10, 100, 25), Size(50, 50, 12)):
            yield from self.measure(lmp, size, self.chosen(size, ORDER_FILES))

    def gpu_npt(self) -> Iterator[Row]:
        size = Size(20, 100, 20, barostat=True)
        return self.measure(self.pinned() + self.lmp + KOKKOS, size, self.chosen(size, ORDER_FILES))

    def gpu_ranks(self) -> Iterator[Row]:
        """The same on two ranks that share the GPU."""
        two_ranks = ["mpiexec", "-n", "2", *self.lmp, *KOKKOS, "gpu/aware", "off"]
        size = Size(20, 60, 15)
        return self.measure(two_ranks, size, self.chosen(size, ["ion", "shell", "morethan"]))
