"""Builds copies of the package for the tests of the ways to install it."""

import os
import re
import shutil
import subprocess

from running import LAMMPS, ROOT

# A LAMMPS without the package, which tools/run-tests builds.
PLAIN = ROOT / "build/plain"
WITHOUT_CUDA = "-DGPUCOORD_CUDA=off"
LOG_LINE = "Compute gpucoord hydration: device cpu"
# They are r0 apart, so their coordination is a half.
TWO_ATOMS = """
region cell block 0 9 0 9 0 9
create_box 1 cell
create_atoms 1 single 1 1 1
create_atoms 1 single 3 1 1
mass 1 1
compute cn all gpucoord r0 2
"""


def call(*command, folder=None, status=0, **environment):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout[-3000:]
    return done.stdout


def water(lmp, package, **environment):
    example = package / "examples/water/in.water"
    variables = ["-var", "lammps", LAMMPS, "-var", "steps", 5]
    return call(lmp, "-in", example, *variables, "-log", "none", **environment)


def checkout_options(*names):
    """Those of these CMake variables that the checkout's build has, as -D options."""
    lines = (ROOT / "build/CMakeCache.txt").read_text().splitlines()
    return [f"-D{line}" for line in lines if line.split(":")[0] in names]


def cache_sharing_options():
    """With these, a build in a copy's folder `build` finds its objects in the compiler cache."""
    return [
        *checkout_options("GPUCOORD_WERROR", "CMAKE_CXX_FLAGS_RELEASE"),
        "-DCMAKE_CXX_EXTENSIONS=off",
    ]


def build(source, package, *options):
    flags = [*cache_sharing_options(), WITHOUT_CUDA]
    call("cmake", "-S", source, "-B", package / "build", "-G", "Ninja", *flags, *options)
    call("cmake", "--build", package / "build", CCACHE_BASEDIR=package)


def launcher_option(script, text):
    """Has CMake start the compiler through this bash script."""
    script.write_text(f"#!/usr/bin/env bash\n{text}")
    script.chmod(0o755)
    return f"-DCMAKE_CXX_COMPILER_LAUNCHER={script}"


def commit_copy(folder):
    """Makes a git repository of the checkout as it is now, with any edits."""
    unwanted = re.compile(r"build.*|\.(git|.*_cache)")
    shutil.copytree(
        ROOT,
        folder,
        ignore=lambda at, names: [n for n in names if at == str(ROOT) and unwanted.fullmatch(n)],
    )
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "--message", "Copy"]):
        call(*git, *command, folder=folder)
