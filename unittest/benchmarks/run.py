"""Run the benchmarks and print their table. doc/performance.rst describes each figure."""

import argparse
import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import copper
import peers
import water
from copper_rows import KOKKOS, CopperRows, Row, standard_error, with_error
from water import WORKLOADS

Copies = tuple[int, int, int]
ENGINE_WORKLOADS = {
    name: "all" + WORKLOADS[name].removeprefix("ow gpucoord") for name in ("shell", "wide")
}
BONDS = " r0 3.8 nn 12 cutoff 4.6"  # 14 neighbours, as in a dense liquid.
MIXED = " precision mixed"
ORDER_WORKLOADS = {
    "q6": "all steinhardt" + BONDS,
    "q6 and its local average": f"all steinhardt{BONDS} + all local average c_0{BONDS}",
    "environment": "all environment lattice fcc 4.93 sigma 0.4",
    "q6, mixed": f"all steinhardt{BONDS}{MIXED}",
    "its local average, mixed": f"all steinhardt{BONDS}{MIXED} + all local average c_0{BONDS}{MIXED}",
    "environment, mixed": "all environment lattice fcc 4.93 sigma 0.4" + MIXED,
    "fccubic": "all fccubic" + BONDS,
    "cluster": "all cluster cutoff 4.6",
    "entropy": "all entropy radius 6 sigma 0.15",
}


def ion_batch(count: int) -> str:
    ion = "all group all r0 3.15 nn 12 cutoff 5 ids1 "
    return " + ".join(ion + str(1 + 11 * k) for k in range(count))


class Benchmarks:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.build: Path = options.build.resolve()
        self.data: Path = options.lammps.resolve() / "examples/rdf-adf/data.spce"
        self.lmp: list[str] = shlex.split(options.lmp or str(self.build / "lmp"))
        self.curves: dict[str, list[tuple[int, float]]] = {}

    def engine(
        self, kind: str, atoms: int, variable: str, few: int = 0, vacuum: int = 1, threads: int = 1
    ) -> dict[str, Any]:
        on_gpu = kind.startswith(("gpu", "kokkos"))
        quick = on_gpu or (atoms < 100000 and "cutoff" in variable)
        steps = 60 if variable in ORDER_WORKLOADS.values() else 200 if quick else 30
        if on_gpu and atoms < 100000:
            steps = 2000  # Such short steps vary the most.
        done = subprocess.run(
            [self.build / ("kokkos_benchmark" if kind == "kokkos" else "engine_benchmark")],
            input=f"{kind} {atoms} {few} {vacuum} {steps} {variable}\n",
            env={**os.environ, **({} if kind == "list" else {"OMP_NUM_THREADS": str(threads)})},
            capture_output=True,
            text=True,
            check=True,
        )
        figures = dict(json.loads(done.stdout))
        return figures | {"whole_us": figures["step_us"] + figures["forces_us"]}

    def in_water(
        self,
        lammps: water.Lammps,
        copies: Copies,
        variables: list[str],
        blocks: int,
        mode: str = "fenced",
    ) -> water.Run:
        skip = 50 if blocks < 10 else 200
        bias = water.our_bias(variables, self.build / "stopwatch.so", mode, skip)
        return lammps.run(water.system(self.data, copies) + bias + water.finish(skip + 50 * blocks))

    def shapes(self, kind: str, atoms: int) -> Iterator[Row]:
        """Other systems and variables, against `shell`."""
        shell = ENGINE_WORKLOADS["shell"]
        base = self.engine(kind, atoms, shell)
        cases = {
            "one side dilute (1 in 100)": (shell.replace("all", "few group rest"), atoms // 100, 1),
            "a slab in 90% vacuum": (shell, 0, 10),
            "reduce morethan": (shell + " reduce morethan 4 6 12", 0, 1),
            "reduce moment": (shell + " reduce moment 2", 0, 1),
            "reduce softmax": (shell + " reduce softmax 0.5", 0, 1),
            "r0 1.2 d0 2": ("all r0 1.2 d0 2 cutoff 6", 0, 1),
            "nn 6 mm 10": (shell + " nn 6 mm 10", 0, 1),
            "nn 8 mm 14": (shell + " nn 8 mm 14", 0, 1),
            "switch exp": (shell + " switch exp", 0, 1),
            "as an expression": ("all pair (1-(r/3.2)^6)/(1-(r/3.2)^12) cutoff 6", 0, 1),
            "the same, times dz^2": ("all pair dz^2/(1+(r/3.2)^6) cutoff 6", 0, 1),
        }
        for name, case in cases.items():
            ratio = self.engine(kind, atoms, *case)["whole_us"] / base["whole_us"]
            yield f"{kind}, {atoms} sites, {name} / shell", f"{ratio:.2f}"
        binned = self.engine(kind + "/bins", atoms, shell)
        yield (
            f"{kind}, {atoms} sites, a build from LAMMPS's bins and from our own, us",
            f"{binned['build_us']:.0f}, {base['build_us']:.0f}",
        )
        names = ["morethan 4 6 12", "lessthan 5 6 12", "moment 2", "softmax 0.5"]
        one, four = (
            self.engine(kind, atoms, " + ".join(f"{shell} reduce {r}" for r in some))["whole_us"]
            for some in (names[:1], names)
        )
        yield f"{kind}, {atoms} sites, four reductions / one", f"{four / one:.2f}"
        ions = {n: self.engine(kind, atoms, ion_batch(n)) for n in (1, 100, 1000)}
        for n, figures in ions.items():
            yield (
                f"{kind}, {atoms} sites, {n} ions / shell",
                f"{figures['whole_us'] / base['whole_us']:.2f}",
            )
        yield (
            f"{kind}, {atoms} sites, 1000 ions / 100: memory",
            f"{ions[1000]['bytes_per_atom'] / ions[100]['bytes_per_atom']:.1f}",
        )
        time = self.engine(kind, 10000, "few group rest r0 3.2", 5000)["whole_us"]
        yield f"{kind}, 5000 x 5000 with no cutoff, us", f"{time:.0f}"
        for few in (8, 32, 128, 512, 2048):
            variable = "few group rest r0 3.2 cutoff 6 path "
            tiles, points = (
                self.engine(kind, 12000, variable + path, few)["whole_us"]
                for path in ("tiles", "points")
            )
            yield f"{kind}, {few} x 12000, tiles / points", f"{tiles / points:.2f}"

    def scaling(self, kind: str, sizes: list[int], repeats: int = 1) -> Iterator[Row]:
        for name, variable in ENGINE_WORKLOADS.items():
            rounds = [
                [self.engine(kind, atoms, variable) for atoms in sizes] for _ in range(repeats)
            ]
            if name == "wide":
                self.curves[f"{kind} engine"] = [
                    (atoms, mean(runs[k]["step_us"] for runs in rounds))
                    for k, atoms in enumerate(sizes)
                ]
            times, memory = (
                [runs[-1][key] / runs[-2][key] for runs in rounds]
                for key in ("step_us", "bytes_per_atom")
            )
            yield (
                f"{kind}, {name}, {sizes[-1]} / {sizes[-2]} sites: time, memory",
                f"{with_error(times, 1)}, {10 * mean(memory):.1f}",
            )

    def order(self, kind: str, atoms: int) -> Iterator[Row]:
        for name, variable in ORDER_WORKLOADS.items():
            if kind == "cpu" and MIXED in variable:
                continue
            small = self.engine(kind, atoms, variable)
            yield (
                f"{kind}, {name}, {atoms} sites: us, bytes a site",
                f"{small['whole_us']:.0f}, {small['bytes_per_atom']:.0f}",
            )
            if name not in ("q6", "cluster", "entropy"):
                continue
            large = self.engine(kind, 10 * atoms, variable)
            memory = 10 * large["bytes_per_atom"] / small["bytes_per_atom"]
            yield (
                f"{kind}, {name}, ten times the sites: time, memory",
                f"{large['whole_us'] / small['whole_us']:.1f}, {memory:.1f}",
            )

    def cpu_order(self) -> Iterator[Row]:
        return self.order("cpu", 10000)

    def gpu_order(self) -> Iterator[Row]:
        return self.order("gpu", 1000000)

    def cpu(self) -> Iterator[Row]:
        lammps = water.Lammps(self.lmp)
        for name, cutoff in (("shell", 6.0), ("wide", water.WIDE_CUTOFF)):
            bias = water.our_bias(
                [WORKLOADS[name] + " device cpu"], self.build / "stopwatch.so", "fenced", 100
            )
            run = lammps.run(
                water.system(self.data, (2, 2, 2))
                + water.oxygens_alone(cutoff)
                + bias
                + "run 600\n"
            )
            pair = run.section_us("Pair") + run.section_us("Neigh")
            yield (
                f"cpu, {name} / pair lj/cut with its list",
                with_error([us / pair for us in run.blocks("inside")], 2),
            )
        for name in WORKLOADS:
            run = self.in_water(lammps, (2, 2, 2), [WORKLOADS[name] + " device cpu"], 2)
            self.curves[f"cpu {name}"] = [(12000, mean(run.blocks("inside")))]
            step = mean(run.blocks("step"))
            yield (
                f"cpu, {name} in 36000 atoms: us, of a step of",
                f"{mean(run.blocks('inside')):.0f}, {step:.0f}",
            )
        teams = {
            "2 ranks": water.Lammps(["mpiexec", "-n", "2", *self.lmp]),
            "2 threads": water.Lammps(self.lmp, {"OMP_NUM_THREADS": "2"}),
        }
        for team, several in teams.items():
            run = self.in_water(several, (2, 2, 2), [WORKLOADS["wide"] + " device cpu"], 2)
            yield (
                f"cpu, wide, speed-up on {team}",
                f"{self.curves['cpu wide'][0][1] / mean(run.blocks('inside')):.2f}",
            )
        yield from self.shapes("cpu", 12000)
        yield from self.scaling("cpu", [1000, 10000, 100000, 1000000], repeats=5)

    def peers(self) -> Iterator[Row]:
        for name in ("ion", "wide"):
            run = self.in_water(
                water.Lammps(self.lmp), (2, 2, 2), [WORKLOADS[name] + " device cpu"], 2
            )
            ours = mean(run.blocks("inside"))
            sizes = [(1, 1, 1), (2, 2, 1), (2, 2, 2)] if name == "wide" else [(2, 2, 2)]
            for peer in ("Colvars", "PLUMED"):
                curve = [
                    (
                        1500 * x * y * z,
                        peers.step_us(self.options.peer, self.data, (x, y, z), peer, name),
                    )
                    for x, y, z in sizes
                ]
                if name == "wide":
                    self.curves[peer] = curve
                theirs = curve[-1][1]
                yield (
                    f"cpu, {name}: {peer} us / our us",
                    f"{theirs:.0f} / {ours:.0f} = {theirs / ours:.1f}",
                )

    def ranks(self) -> Iterator[Row]:
        """Counts and no times, so the ranks may share a core."""
        for count in (8, 27, 64):
            command = ["mpiexec", "-n", str(count), str(self.build / "ranks_benchmark")]
            for line in subprocess.check_output(command, text=True).splitlines():
                measure, figure = line.split(": ")
                yield measure, figure

    def gpu_engine(self) -> Iterator[Row]:
        for name, variable in ENGINE_WORKLOADS.items():
            for precision in ("double", "mixed"):
                ours, baseline = (
                    self.engine(kind, 1000000, f"{variable} precision {precision}")
                    for kind in ("gpu", "list")
                )
                label = f"gpu, 10^6 sites, {name}, {precision}"
                evaluation = ours["evaluation_us"]
                yield (
                    f"{label}: evaluation, step, per-atom list, us",
                    f"{evaluation:.0f}, {ours['step_us']:.0f}, {baseline['evaluation_us']:.0f}",
                )
                yield (
                    f"{label}: a build in evaluations, steps a build",
                    f"{ours['build_us'] / evaluation:.1f}, {ours['steps_per_build']:.0f}",
                )
                yield (
                    f"{label}: a pruning in evaluations, steps a pruning",
                    f"{ours['pruning_us'] / evaluation:.1f}, {ours['steps_per_pruning']:.0f}",
                )
                yield f"{label}: adding the forces, us", f"{ours['forces_us']:.0f}"
                yield f"{label}: bytes a site", f"{ours['bytes_per_atom']:.0f}"
        yield from self.shapes("gpu", 1000000)
        yield from self.scaling("gpu", [1000, 10000, 100000, 1000000, 10000000])

    def gpu_kokkos(self) -> Iterator[Row]:
        """Needs kokkos_benchmark, from unittest/kokkos, in the build folder."""
        cases = {"shell": ENGINE_WORKLOADS["shell"], "20 ions": ion_batch(20)}
        for atoms in (32000, 1000000):
            for name, variable in (cases | {"q6": ORDER_WORKLOADS["q6"]}).items():
                ratios: list[float] = []
                while len(ratios) < 3 or (len(ratios) < 80 and standard_error(ratios) > 0.008):
                    kokkos, cuda = (
                        self.engine(kind, atoms, variable)["whole_us"] for kind in ("kokkos", "gpu")
                    )
                    ratios.append(kokkos / cuda)
                yield f"gpu, {atoms} sites, {name}: Kokkos / CUDA", with_error(ratios, 3)

    def gpu_lammps(self) -> Iterator[Row]:
        """Needs a LAMMPS with KOKKOS."""
        lammps = water.Lammps(self.lmp + KOKKOS)
        cases = {name: [variable] for name, variable in WORKLOADS.items()}
        cases["20 ions"] = [WORKLOADS["ion"]] * 20
        for copies in (2, 4):
            for name, variables in cases.items():
                label = f"kk, {4500 * copies**3} atoms, {name}"
                run = self.in_water(lammps, (copies,) * 3, variables, 10)
                inside, step = run.blocks("inside"), run.blocks("step")
                ratios = [whole / (whole - part) for whole, part in zip(step, inside, strict=True)]
                yield f"{label}: us, of a step of", f"{mean(inside):.0f}, {mean(step):.0f}"
                yield f"{label}: biased / unbiased, fenced", with_error(ratios, 4)
                if len(variables) > 1:
                    continue
                blocks = 512 // copies**2
                run = self.in_water(lammps, (copies,) * 3, variables, blocks, "alternate")
                quiet, unbiased = run.blocks("quiet_step"), mean(run.blocks("step")[1::2])
                ratios = [
                    1 + (on - off) / unbiased
                    for on, off in zip(quiet[::2], quiet[1::2], strict=True)
                ]
                yield f"{label}: biased / unbiased, alternated", with_error(ratios, 4)

    def threads(self) -> Iterator[Row]:
        counts = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
        for atoms in (4000, 32000):
            for name, variable in (
                ("shell", ENGINE_WORKLOADS["shell"]),
                ("q6", ORDER_WORKLOADS["q6"]),
            ):
                times = [
                    self.engine("cpu", atoms, variable, threads=count)["whole_us"]
                    for count in counts
                ]
                yield (
                    f"cpu, {atoms} sites, {name}: us, speed-up on {counts[1:]} threads",
                    ", ".join(
                        [f"{times[0]:.0f}", *(f"{times[0] / time:.1f}" for time in times[1:])]
                    ),
                )

    def gpu_copies(self) -> Iterator[Row]:
        """The plain styles, whose atoms are on the host."""
        for name, variable in WORKLOADS.items():
            gpu, cpu = (
                mean(
                    self.in_water(
                        water.Lammps(self.lmp), (1, 1, 1), [f"{variable} device {device}"], 1
                    ).blocks("inside")
                )
                for device in ("gpu", "cpu")
            )
            yield f"plain styles, 4500 atoms, {name}: gpu us, cpu us", f"{gpu:.0f}, {cpu:.0f}"


def plot(curves: dict[str, list[tuple[int, float]]], file: Path) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    labels = {
        "Colvars": "Colvars, one core",
        "PLUMED": "PLUMED, one core",
        "cpu engine": "USER-GPUCOORD, one core",
        "gpu engine": "USER-GPUCOORD, GPU",
    }
    for name, label in labels.items():
        if name in curves:
            axes.loglog(
                [n for n, _ in curves[name]],
                [us / 1000 for _, us in curves[name]],
                "x--" if name == "PLUMED" else "o-",  # It all but hides Colvars.
                label=label,
            )
    axes.set(
        xlabel="oxygens", ylabel="ms a step", title="Coordination within 11 Å, value and gradient"
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    plt.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["cpu", "cpu_order", "cpu_copper", "cpu_stock", "threads", "peers", "ranks"]
    parts += ["gpu_engine", "gpu_order", "gpu_lammps", "gpu_copper", "gpu_copies"]
    parts += ["gpu_kokkos", "gpu_npt", "gpu_ranks", "gpu_stock", "mpi_stock"]
    parts += ["cpu_shares", "gpu_cuda_coordination"]
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--biases", nargs="+", choices=list(copper.biases(0)), help="in copper")
    parser.add_argument("--cells", nargs="+", type=int, choices=[6, 10, 20, 50], help="of copper")
    parser.add_argument(
        "--build", type=Path, required=True, help="holds engine_benchmark and stopwatch.so"
    )
    parser.add_argument("--lammps", type=Path, required=True, help="LAMMPS's source tree")
    parser.add_argument("--lmp", help="the LAMMPS command, if not BUILD/lmp")
    parser.add_argument("--peer", type=Path, help="the conda folder with the peers")
    parser.add_argument("--cuda-coordination", type=Path, help="PLUMED's CudaCoordination.so")
    options = parser.parse_args()
    benchmarks = Benchmarks(options)
    # Kept between runs, so that parts from different machines make one plot.
    store = benchmarks.build / "benchmark-curves.json"
    benchmarks.curves = json.loads(store.read_text()) if store.exists() else {}
    in_copper = CopperRows(options, benchmarks.lmp)
    for part in options.parts:
        owner = in_copper if hasattr(in_copper, part) else benchmarks
        rows: Callable[[], Iterator[Row]] = getattr(owner, part)
        for measure, figure in rows():
            print(f"{measure:<74} {figure}", flush=True)
        store.write_text(json.dumps(benchmarks.curves))
    if benchmarks.curves:
        plot(benchmarks.curves, benchmarks.build / "cost.png")


if __name__ == "__main__":
    main()
