"""Run clang-tidy on our sources, with the flags from the given build folders' records."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("src", "unittest")


def cuda_flags() -> list[str]:
    """Clang knows none of nvcc's options. The host side of a file has all its templates."""
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
    if not (toolkit / "include/cuda.h").exists():
        (toolkit,) = toolkit.glob("targets/*-linux")  # As conda lays it out.
    return [
        *("-x", "cuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"),
        *("-isystem", str(toolkit / "include/cccl")),
    ]


def commands(builds: list[str]) -> dict[Path, list[str]]:
    flags: dict[Path, list[str]] = {}
    for build in builds:
        for entry in json.loads(Path(build, "compile_commands.json").read_text()):
            file = Path(entry["file"])
            if not any(file.is_relative_to(ROOT / folder) for folder in FOLDERS):
                continue
            words = shlex.split(entry["command"])
            kept = [
                word for word in words if word.startswith(("-D", "-I", "-m", "-std", "-isystem="))
            ]
            kept = [word.replace("-isystem=", "-isystem") for word in kept]
            kept += [
                f"-isystem{words[k + 1]}" for k, word in enumerate(words) if word == "-isystem"
            ]
            flags.setdefault(
                file,
                ["-std=c++17", "-Wall", *kept, *(cuda_flags() if file.suffix == ".cu" else [])],
            )
    return flags


def add_unbuilt(flags: dict[Path, list[str]]) -> None:
    """A stand-in for a missing library is read like the files that it replaces."""
    stand_in = ROOT / "src/USER-GPUCOORD/lammps/colvars/absent.cpp"
    if stand_in.with_name("driver.cpp") in flags:
        flags.setdefault(stand_in, flags[stand_in.with_name("driver.cpp")])
    plumed = Path(os.environ["GPUCOORD_PLUMED_2_10"], "include/plumed")
    for plugin in ROOT.glob("unittest/plumed/*.cpp"):
        flags[plugin] = ["-std=c++17", "-Wall", f"-isystem{plumed}"]


def main() -> int:
    flags = commands(sys.argv[1:])
    add_unbuilt(flags)
    sources = {
        file
        for folder in FOLDERS
        for pattern in ("*.cpp", "*.cu")
        for file in (ROOT / folder).rglob(pattern)
    }

    def passes(file: Path) -> bool:
        command = ["clang-tidy", "--quiet", str(file), "--", *flags[file]]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        print(done.stdout + (done.stderr if done.returncode else ""), end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, flags))
    unread = sorted(sources - flags.keys())
    for file in unread:
        print(f"clang-tidy: can't check {file.relative_to(ROOT)}, which these builds don't compile")
    print(f"clang-tidy: {sum(results)} of {len(results) + len(unread)} files are clean")
    return 0 if all(results) and not unread else 1


if __name__ == "__main__":
    sys.exit(main())
