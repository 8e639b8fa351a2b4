"""tools/add-to-lammps, and the package that it adds to a LAMMPS source tree."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from installing import LOG_LINE, WITHOUT_CUDA, build, call, commit_copy, launcher_option, water
from running import LAMMPS, ROOT

COMMAND = ROOT / "tools/add-to-lammps"
PACKAGE_ON = "-DPKG_USER-GPUCOORD=on"

# Compiles the copy's own files by the original's paths, under which the cache knows their objects.
# The exception includes the headers of every package, ours among them.
LAUNCHER = """
[[ ${@: -1} != */src/lammps.cpp ]] || exec ccache "$@"
words=()
for word in "$@"; do
  case ${word#-I} in
    "$TREE_COPY"/src/USER-GPUCOORD*) ;;
    "$TREE_COPY"/src* | "$TREE_COPY"/lib* | "$TREE_COPY"/third_party*) word=${word/"$TREE_COPY"/"$TREE"} ;;
  esac
  words+=("$word")
done
exec ccache "${words[@]}"
"""


def copy_tree(source, tree):
    """The command writes only in `cmake` and `src`, so links do for the rest."""
    tree.mkdir()
    for entry in source.iterdir():
        if entry.name in ("cmake", "src"):
            shutil.copytree(entry, tree / entry.name)
        elif not entry.name.startswith("build"):
            (tree / entry.name).symlink_to(entry)
    return tree


def contents(tree):
    return {
        path: (path.stat().st_mode, path.is_file() and path.read_bytes())
        for folder in ("cmake", "src")
        for path in (tree / folder).rglob("*")
    }


@pytest.fixture
def tree(tmp_path):
    """As much of a tree as the command reads."""
    tree = tmp_path / "my lammps"
    for name in ("cmake/CMakeLists.txt", "src/lammps.h"):
        (tree / name).parent.mkdir(parents=True)
        shutil.copy(LAMMPS / name, tree / name)
    call(COMMAND, "--undo", tree)  # The tree that the tests were given may have the package.
    return tree


def test_it_builds_from_a_git_clone_and_is_listed(tmp_path, monkeypatch):
    commit_copy(tmp_path / "repository")
    call("git", "clone", tmp_path / "repository", tmp_path / "clone")
    tree = copy_tree(LAMMPS, tmp_path / "lammps")
    call(tmp_path / "clone/tools/add-to-lammps", tree)
    shutil.rmtree(tmp_path / "clone")

    monkeypatch.setenv("TREE_COPY", str(tree))
    monkeypatch.setenv("TREE", str(LAMMPS))
    preset = ["-C", ROOT / "cmake/lammps-preset.cmake"]
    build(
        tree / "cmake", tree, *preset, launcher_option(tmp_path / "launcher", LAUNCHER), PACKAGE_ON
    )

    listed = call(tree / "build/lmp", "-h").split("Installed packages:")[1].split("List of")[0]
    assert "USER-GPUCOORD" in listed.split()
    assert LOG_LINE in water(tree / "build/lmp", ROOT)


def newest_lammps():
    found = subprocess.run(
        [ROOT / ".ci/get-newest-lammps"], capture_output=True, text=True, check=False
    )
    if found.returncode != 0:
        pytest.skip(f"LAMMPS 4Jul2026 can't be had: {found.stderr}")
    return ROOT / found.stdout.strip()


def test_the_styles_compile_for_the_newest_lammps_without_mpi(tmp_path):
    """The headers of that release, and those that stand in for MPI's, are met in no other build."""
    hook = f"-DCMAKE_PROJECT_lammps_INCLUDE={ROOT}/cmake/USER-GPUCOORD.cmake"
    options = ["-DBUILD_MPI=off", "-DPKG_COLVARS=on", "-DCMAKE_EXPORT_COMPILE_COMMANDS=on", hook]
    call(
        "cmake",
        "-S",
        newest_lammps() / "cmake",
        "-B",
        tmp_path,
        "-G",
        "Ninja",
        *options,
        WITHOUT_CUDA,
    )
    commands = [
        entry["command"]
        for entry in json.loads((tmp_path / "compile_commands.json").read_text())
        if re.search(r"-o CMakeFiles/gpucoord_(styles|colvars)\.dir", entry["command"])
    ]
    assert any("colvars/driver.cpp" in command for command in commands)
    for command in commands:
        call(*shlex.split(command), "-fsyntax-only", folder=tmp_path)


@pytest.mark.parametrize("source", [lambda: LAMMPS, newest_lammps], ids=["ours", "4Jul2026"])
def test_the_option_alone_decides(tmp_path, source):
    tree = copy_tree(source(), tmp_path / "my lammps")
    call(COMMAND, tree)
    folder = tmp_path / "build"

    def configure(*options, status=0):
        quick = ["-G", "Ninja", "-DBUILD_MPI=off", "-DBUILD_OMP=off", WITHOUT_CUDA]
        return call("cmake", "-S", tree / "cmake", "-B", folder, *quick, *options, status=status)

    def has_package():
        sources = [
            entry["file"] for entry in json.loads((folder / "compile_commands.json").read_text())
        ]
        styles = (folder / "styles/style_fix.h").read_text()
        return [
            sources.count(str(tree / "src/USER-GPUCOORD/fix_gpucoord.cpp")),
            styles.count('fix_gpucoord.h"'),
            (folder / "styles/lmpinstalledpkgs.h").read_text().count('"USER-GPUCOORD"'),
        ]

    configure("-DCMAKE_EXPORT_COMPILE_COMMANDS=on")
    assert has_package() == [0, 0, 0]
    configure(PACKAGE_ON)
    assert has_package() == [1, 1, 1]
    hook = f"-DCMAKE_PROJECT_lammps_INCLUDE={ROOT}/cmake/USER-GPUCOORD.cmake"
    assert "use only one" in " ".join(configure(hook, status=1).split())
    call(COMMAND, "--undo", tree)
    configure("-UCMAKE_PROJECT_lammps_INCLUDE")
    assert has_package() == [0, 0, 0]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_twice_is_once_and_undoing_restores_the_tree(tree, newline):
    lists = tree / "cmake/CMakeLists.txt"
    lists.write_bytes(lists.read_bytes().replace(b"\n", newline))
    lists.chmod(0o640)
    before = contents(tree)
    call(COMMAND, tree)
    added = contents(tree)
    assert added[lists][1].count(newline) == before[lists][1].count(newline) + 2
    call(COMMAND, tree)
    assert contents(tree) == added
    for _ in range(2):
        call(COMMAND, "--undo", tree)
        assert contents(tree) == before


def test_undoing_keeps_the_users_edits_to_lammps(tree):
    lists = tree / "cmake/CMakeLists.txt"
    before = lists.read_text()
    call(COMMAND, tree)
    lists.write_text("# Mine.\n" + lists.read_text())
    call(COMMAND, "--undo", tree)
    assert lists.read_text() == "# Mine.\n" + before


@pytest.mark.parametrize("name", ["fix_gpucoord.cpp", "core/mine.h"])
@pytest.mark.parametrize("options", [[], ["--undo"]])
def test_the_users_work_in_the_package_is_never_lost(tree, name, options):
    call(COMMAND, tree)
    (tree / "src/USER-GPUCOORD" / name).write_text("// Mine.\n")
    before = contents(tree)
    output = call(COMMAND, *options, tree, status=1)
    assert "would be lost" in output and name in output
    assert contents(tree) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda tree: os.remove(tree / "src/lammps.h"), "not a LAMMPS source tree"),
        (lambda tree: os.mkdir(tree / "src/USER-GPUCOORD"), "not made by this command"),
        (
            lambda tree: (tree / "cmake/CMakeLists.txt").write_text("project(lammps CXX)\n"),
            "not supported",
        ),
    ],
)
def test_an_unfit_tree_is_left_alone(tree, spoil, message):
    spoil(tree)
    before = contents(tree)
    assert message in call(COMMAND, tree, status=1)
    assert contents(tree) == before
