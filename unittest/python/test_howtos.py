"""Follows the tutorial and the how-tos: their commands run as printed, with fewer steps."""

import os
import re
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from manual import BLOCKS, NAMED, in_examples
from running import LAMMPS, LMP, PEER, PLUMED_2_10, ROOT, assert_same, with_plumed
from scipy.signal import lfilter
from scipy.spatial import KDTree
from scipy.stats import norm

REWEIGHT_FILE = ROOT / "python/user_gpucoord/reweight.py"
REWEIGHT = runpy.run_path(str(REWEIGHT_FILE))


class Reader:
    """Someone in a new folder under examples, who has saved the page's files there."""

    def __init__(self, root, page, plumed=None, **variables):
        self.page = page
        self.lammps = in_examples(root / "examples", page)
        self.folder = self.lammps.folder
        self.table = self.lammps.table
        self.programs = root / "bin"
        self.programs.mkdir()
        self.plumed = plumed or with_plumed(PEER)
        self.shorten(**variables)

    def shorten(self, **variables):
        """The `lmp` of the commands gets these variables, unless a command sets them itself."""
        settings = [f"{name}={value}" for name, value in self.plumed.items()]
        switches = [word for item in variables.items() for word in ("-var", *map(str, item))]
        lmp = shlex.join(["env", *settings, shutil.which(LMP[0]), *LMP[1:]])
        self.install("lmp", f'{lmp} "$@" -nocite {shlex.join(switches)}')
        self.install("python", f'{shlex.quote(sys.executable)} "$@"')
        self.install("gpucoord-reweight", f'python {shlex.quote(str(REWEIGHT_FILE))} "$@"')

    def install(self, program, command):
        (self.programs / program).write_text(f"#!/bin/sh\nexec {command}\n")
        (self.programs / program).chmod(0o755)

    def start(self, commands):
        return subprocess.Popen(
            ["bash", "-e", "-c", commands],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def type(self, commands, status=0):
        with self.start(commands) as shell:
            output = shell.stdout.read()
        assert shell.returncode == status, output[-2000:]
        return output

    def follow(self):
        """Types the page's commands in order, except for the named ones."""
        blocks = [b for b in BLOCKS if (b.page, b.language, b.options) == (self.page, "bash", {})]
        return self.type("".join(block.text for block in blocks))

    def read(self, file):
        return (self.folder / file).read_text()

    def replace(self, file, pattern, text):
        changed, count = re.subn(pattern, lambda _: text, self.read(file), flags=re.MULTILINE)
        assert count == 1
        self.lammps.write(file, changed)

    def has_drawn(self, picture):
        return (self.folder / picture).stat().st_size > 10000


def printed(name):
    return NAMED[name].text


def rational(r, r0, power, cutoff):
    at_cutoff = 1 / (1 + (cutoff / r0) ** power)
    return np.maximum(1 / (1 + (r / r0) ** power) - at_cutoff, 0) / (1 - at_cutoff)


def read_frames(text):
    """The width of each frame's cubic box, and its rows in the order of the IDs."""
    for frame in text.split("ITEM: TIMESTEP")[1:]:
        lines = frame.splitlines()
        rows = np.loadtxt(lines[9:])
        yield np.ptp(np.loadtxt(lines[5:6])), rows[rows[:, 0].argsort()]


def test_no_input_or_command_is_overlooked():
    tests = Path(__file__).read_text()
    for block in BLOCKS:
        if block.page != "tutorial" and not block.page.startswith("howto"):
            assert block.language != "LAMMPS" or "caption" not in block.options
            continue
        assert f'"{block.page}"' in tests
        assert "name" not in block.options or f'"{block.options["name"]}"' in tests
        others = "".join(b.text for b in BLOCKS if b.page == block.page and b != block)
        assert block.options.get("caption", "") in others


def test_the_tutorial_draws_the_cast_of_its_hills(tmp_path):
    reader = Reader(tmp_path, "tutorial", steps=200)
    reader.follow()
    assert reader.has_drawn("profile.png")
    visited = reader.table("COLVAR")[1:, 1]
    cn, energy = reader.table("hydration.pmf").T
    assert len(visited) == 4 and visited.min() - 0.02 < cn[energy.argmin()] < visited.max() + 0.02
    # From one hill to four, times (T + biasTemperature) / biasTemperature.
    assert 0.99 * 0.12 < np.ptp(energy) / 1.2 < 4 * 0.12


def test_r0_encloses_the_first_shell_and_the_script_counts_as_the_compute(tmp_path):
    reader = Reader(tmp_path, "howto_r0", steps=600)
    frames = "dump frames all custom 10 frames id x y z\nrun ${steps}"
    reader.replace("in.rdf", r"^run .*", frames)
    output = reader.follow()
    assert reader.has_drawn("shell.png")
    r0, cutoff, held = map(float, re.search(r"r0 (.*) cutoff (.*): .* (.*)", output).groups())
    distances = np.array(
        [
            np.linalg.norm((rows[2::3, 1:] - rows[0, 1:] + width / 2) % width - width / 2, axis=1)
            for width, rows in read_frames(reader.read("frames"))
        ]
    )[1:]
    # The peaks of the two shells are at 2.4 and 4.5.
    assert 2.8 < r0 < 3.8 and (abs(distances - r0) < 0.1).sum(axis=1).mean() < 0.15
    assert held == pytest.approx((distances < r0 + 0.025).sum(axis=1).mean(), abs=0.006)
    counts = dict(re.findall(r"nn (\d+) counts (\S+),", output))
    assert len(counts) == 3
    for power, count in counts.items():
        exact = rational(distances, r0, int(power), cutoff).sum(axis=1).mean()
        assert float(count) == pytest.approx(exact, abs=0.02)


def lammps_has_a_gpu(reader):
    has_kokkos = re.search(r"KOKKOS package API:.*CUDA", reader.type("lmp -h"))
    return has_kokkos and shutil.which("nvidia-smi") and "GPU" in reader.type("nvidia-smi -L || :")


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_input_for_a_gpu_gives_the_same_rows_on_the_cpu(tmp_path, device):
    cells = 6
    reader = Reader(tmp_path, "howto_gpu", cells=cells, steps=200)
    if device == "gpu" and not lammps_has_a_gpu(reader):
        pytest.skip("this needs a LAMMPS with KOKKOS for CUDA, and a GPU")
    command = printed("on-gpu") if device == "gpu" else re.sub("-k .*-in", "-in", printed("on-gpu"))
    log = reader.type(command)
    assert "Cost of the gpucoord biases" in log
    assert f"contacts: device {device}, path tiles, precision double, cutoff 7," in log
    assert reader.follow().count("#! FIELDS time contacts") == 2
    np.testing.assert_allclose(reader.table("COLVAR"), reader.table("bck.0.COLVAR")[:2], rtol=1e-9)
    # An atom of fcc has 12 and 6 neighbours within the cutoff.
    each = rational(5.78 * np.sqrt([0.5, 1]), 5, 12, 7) @ [12, 6]
    assert reader.table("COLVAR")[0, 1] == pytest.approx(4 * cells**3 * each / 2, rel=1e-9)


def kill_after(reader, rows):
    """Starts the job, and kills it from outside once COLVAR has so many rows."""
    file = reader.folder / "COLVAR"
    with reader.start("exec " + printed("start-job")) as job:
        while job.poll() is None and (not file.exists() or file.read_text().count("\n") <= rows):
            time.sleep(0.005)
        job.kill()
        assert job.wait() == -signal.SIGKILL, job.stdout.read()


@pytest.mark.parametrize("program", ["colvars", "plumed", "steered"])
def test_a_killed_job_resumes_to_the_files_of_an_unbroken_one(tmp_path, program):
    killed, whole = (
        Reader(tmp_path / name, "howto_resume", every=100) for name in ("killed", "whole")
    )
    for reader in (killed, whole):
        if program == "plumed":
            reader.replace("in.job", r"^fix metad .*", printed("resume-plumed-line"))
        if program == "steered":
            # The ramp is as long as the killed job's, however soon the others end.
            lines = printed("resume-steered-lines").replace("stop ${steps}", "stop 100000")
            reader.replace("in.job", r"^fix metad (?s:.*)", lines)
    command = printed("resume-job")
    kill_after(killed, rows=23)
    before = killed.read("COLVAR")

    # As if the kill had come while the newest restart file was being written.
    newest = max(int(file.suffix[1:]) for file in killed.folder.glob("saved.*0"))
    os.truncate(killed.folder / f"saved.{newest}", 20000)
    for reader in (killed, whole):
        reader.shorten(every=100, steps=newest + 50)
    assert "Incomplete" in killed.type(command, status=1)
    (killed.folder / f"saved.{newest}").unlink()

    side = f"after{newest - 100}.0.COLVAR"
    assert side in killed.type(command)
    assert before.endswith(killed.read(side)) and killed.read(side).count("\n") >= 9
    whole.type(printed("start-job"))
    history = {"colvars": ["hydration.pmf"], "plumed": ["HILLS"], "steered": []}[program]
    # Under fix colvars too, this water restarts only to 1e-6, which hills of width 0.1 magnify.
    assert_same(killed, whole, "COLVAR", *history, tolerance=1e-4)


KT = 0.0019872067 * 200
EDGES = np.linspace(0, 6, 13)


@pytest.fixture(scope="module")
def unbiased(tmp_path_factory):
    """The cavity's count with no bias and no compute: at many places in each frame of plain MD."""
    reader = Reader(tmp_path_factory.mktemp("unbiased"), "howto_reweight", steps=42000)
    reader.replace(
        "in.cavity", r"^compute n .*\nfix push .*", "dump d all custom 50 frames id x y z"
    )
    reader.type(printed("cavity-run"))
    random = np.random.default_rng(1)
    counts = []
    for width, rows in list(read_frames(reader.read("frames")))[-800:]:
        places = KDTree(random.uniform(0, width, (400, 3)), boxsize=width)
        atoms = KDTree(rows[:, 1:] % width, boxsize=width)
        pairs = places.sparse_distance_matrix(atoms, 6, output_type="ndarray")
        x = np.maximum(pairs["v"] - 4, 0) / 2
        counts.append(np.bincount(pairs["i"], (x - 1) ** 2 * (1 + 2 * x), places.n))
    return np.reshape(counts, (20, -1))


def free_energy(shares):
    """In kcal/mol, with its standard error, from the shares of independent blocks."""
    mean = shares.mean(axis=0)
    return -KT * np.log(mean), KT * shares.std(axis=0, ddof=1) / np.sqrt(len(shares)) / mean


# These lengths bring the errors to about two thirds of their limits below.
@pytest.mark.parametrize(("bias", "steps"), [("linear", 130000), ("metadynamics", 250000)])
def test_reweighting_agrees_with_plain_md_within_its_errors(tmp_path, unbiased, bias, steps):
    reader = Reader(tmp_path, "howto_reweight", steps=steps)
    command = printed("cavity-reweight")
    if bias == "metadynamics":
        command = printed("cavity-metad-reweight")
        reader.replace("in.cavity", r"^fix push .*", printed("cavity-metad-line"))
    output = reader.type(printed("cavity-run") + command)
    assert reader.has_drawn("reweight.png")
    assert bias == "linear" or reader.table("HILLS")[:, 0].max() <= 500

    # With errors from 20 blocks, chance exceeds five of them once in 10,000 numbers.
    got, error = map(float, re.search(r"F\(n > 2\) = (\S+) \+/- (\S+)", output).groups())
    want, its_error = free_energy((unbiased < 2).mean(axis=1) / (unbiased >= 2).mean())
    assert error < 0.2 * KT and abs(got - want) < 5 * np.hypot(error, its_error)

    _, got, error = reader.table("profile.txt").T
    got += KT * np.log(np.exp(-got / KT).sum())
    counts = np.array([np.histogram(block, EDGES)[0] for block in unbiased])
    want, its_error = free_energy(counts / counts.sum(axis=1).mean())
    assert np.ptp(want) > 4 * KT and np.median(error) < 0.15 * KT
    assert (abs(got - want) < 5 * np.hypot(error, its_error)).all(), (got - want, error, its_error)
    # Without the weights, the samples would not pass.
    raw, _ = np.histogram(reader.table("COLVAR")[:, 1], EDGES)
    assert (abs(-KT * np.log(raw / raw.sum()) - want) > 5 * np.hypot(error, its_error)).any()


def test_the_error_bars_have_the_right_size_for_samples_with_a_memory():
    # A Gaussian variable under a bias of 1 kT times its value, which remembers about 10 samples.
    noise = np.random.default_rng(2).normal(size=(200, 10000))
    runs = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], noise) - 1
    got, error = np.array([REWEIGHT["difference"](run, np.exp(run), -1.5) for run in runs]).T
    deviations = (got + np.log(norm.cdf(-1.5) / norm.sf(-1.5))) / error
    assert abs(deviations.mean()) < 0.25 and 0.85 < deviations.std() < 1.25


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("push.bias", "pull.bias"), "has no column pull.bias, only time, n, push.bias"),
        (("--start 20000", "--start 1e9"), "only 0 rows are left"),
        (("--split 2", "--split 7"), "--split must lie between 0 and 2"),
    ],
)
def test_the_reweighting_script_names_a_mistake(tmp_path, change, message):
    reader = Reader(tmp_path, "howto_reweight")
    rows = "".join(f"{100 * k} {k % 3} 0\n" for k in range(1000))
    reader.lammps.write("COLVAR", "#! FIELDS time n push.bias\n" + rows)
    assert message in reader.type(printed("cavity-reweight").replace(*change), status=2)


def test_a_rerun_gives_the_values_of_the_run(tmp_path):
    reader = Reader(tmp_path, "howto_rerun", steps=200)
    watch = "".join(re.findall(r"(?:compute|fix series) .*\n", reader.read("in.analyse")))
    reader.replace("in.record", r"^(?=run )", watch.replace("series.txt", "live.txt"))
    reader.replace("in.analyse", r"^(?=rerun )", printed("rerun-plumed-line"))
    assert "COORDINATION (cn) is taken over" in reader.follow()
    series = reader.table("series.txt")
    assert len(series) == 5
    # A dump has six digits, which leaves 5e-5 angstroms.

    np.testing.assert_allclose(series, reader.table("live.txt"), rtol=1e-4)
    np.testing.assert_allclose(reader.table("COLVAR")[:, 1], series[:, 1], rtol=1e-5)
    by_atom = [rows[:, 4].mean() for _, rows in read_frames(reader.read("q6.dump"))]
    np.testing.assert_allclose(by_atom, series[:, 2], rtol=1e-5)


def tutorial_with_opes(tmp_path, lines, **options):
    reader = Reader(tmp_path, "howto_opes", steps=300, **options)
    (tutorial,) = (b for b in BLOCKS if b.options.get("caption") == "in.hydration")
    reader.lammps.write("in.hydration", tutorial.text)
    reader.replace("in.hydration", r"^compute cn .*\n", "")
    reader.replace("in.hydration", r"^fix metad .*", lines)
    return reader


def assert_opes_acts(reader, barrier):
    reader.type("lmp -in in.hydration")
    _, _, slope, bias = reader.table("COLVAR").T
    # Its bias starts at minus the barrier, and rises to about 0 where the variable has been.
    assert bias[0] == pytest.approx(-barrier, rel=1e-4) and slope[0] == 0
    assert bias[2:].max() > -barrier / 2 and slope[2:].any()


@pytest.mark.parametrize("plumed", [PEER, PLUMED_2_10], ids=["2.9", "2.10"])
def test_a_plumed_without_opes_says_so(tmp_path, plumed):
    reader = tutorial_with_opes(tmp_path, printed("opes-plumed-lines"), plumed=with_plumed(plumed))
    reader.install("plumed", f'{shlex.quote(str(plumed / "bin/plumed"))} "$@"')
    assert "opes off" in reader.type(printed("opes-check"), status=1)
    assert "OPES_METAD needs PLUMED's opes module" in reader.type("lmp -in in.hydration", status=1)


@pytest.mark.skipif(
    "GPUCOORD_PLUMED_OPES" not in os.environ,
    reason="conda-forge has no PLUMED with OPES: set GPUCOORD_PLUMED_OPES to the kernel of one",
)
def test_plumeds_opes_biases_our_compute(tmp_path):
    kernel = {"PLUMED_KERNEL": os.environ["GPUCOORD_PLUMED_OPES"]}
    reader = tutorial_with_opes(tmp_path, printed("opes-plumed-lines"), plumed=kernel)
    assert_opes_acts(reader, 25 / 4.184)


def test_colvars_opes_biases_our_compute(tmp_path):
    reader = tutorial_with_opes(tmp_path, printed("opes-colvars-lines"))
    if "4 Feb 2025" in reader.type("lmp -h"):
        pytest.skip("the Colvars in LAMMPS 4Feb2025 has no OPES")
    assert_opes_acts(reader, 6)


def test_the_check_prints_what_the_page_shows(tmp_path):
    reader = Reader(tmp_path, "howto_check")
    output = reader.follow()
    page = (ROOT / "doc/howto_check.rst").read_text()
    shown = re.findall(
        r"^   ((?:Fix gpucoord|gpucoord/check:) .*?)(?: \.\.\.)?$", page, re.MULTILINE
    )
    assert len(shown) == 3 and all(line in output for line in shown)
    assert sorted(file.name for file in reader.folder.iterdir()) == ["in.study", "study.dat"]


def test_the_pull_makes_solid_atoms(tmp_path):
    reader = Reader(tmp_path, "howto_nucleation", steps=3000)
    reader.follow()
    assert reader.has_drawn("nucleus.png")
    count = reader.table("COLVAR")[:, 1]
    assert count[0] < 80 and count[-1] > 160


def test_the_film_runs_as_plumed_runs_it(tmp_path):
    ours, plumeds = (
        Reader(tmp_path / takeover, "howto_slab", steps=100, takeover=takeover)
        for takeover in ("all", "none")
    )
    assert "is taken over" in ours.follow() and "is taken over" not in plumeds.follow()
    assert_same(ours, plumeds, "COLVAR", tolerance=1e-6)


def test_the_learned_input_runs_both_ways_with_a_potential_that_is_at_hand(tmp_path):
    reader = Reader(tmp_path, "howto_learned", steps=100)
    assert "deepmd-kit" in printed("learned-install")
    eam = f'pair_style eam/fs\npair_coeff * * "{LAMMPS}/potentials/Al_mm.eam.fs" Al'
    reader.replace("in.learned", r"^pair_style .*\n.*", eam)
    assert reader.follow().count("COORDINATIONNUMBER (n) is taken over") == 1
    assert len(reader.table("COLVAR")) == 6
    np.testing.assert_allclose(reader.table("COLVAR"), reader.table("COLVAR.plumed"), rtol=1e-8)


def test_both_walkers_add_to_one_bias(tmp_path):
    reader = Reader(tmp_path, "howto_replicas", steps=100)
    reader.follow()
    visited = [reader.table(f"COLVAR.{walker}")[1:, 1] for walker in (0, 1)]
    assert visited[0][-1] != visited[1][-1]
    np.testing.assert_allclose(reader.table("HILLS")[:, 1], np.ravel(visited, "F"), rtol=1e-6)


def test_python_reads_the_variable_and_moves_the_restraint(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(LAMMPS / "python"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(ROOT / "build"))
    output = Reader(tmp_path, "howto_python").follow()
    rows = [list(map(float, re.findall(r"-?\d+\.\d+", line))) for line in output.splitlines()]
    (value, mean, derivative), *pulls = rows[-3:]
    assert value == pytest.approx(mean) and derivative > 0
    for target, value, slope in pulls:
        assert slope == pytest.approx(10000 * (value - target))
