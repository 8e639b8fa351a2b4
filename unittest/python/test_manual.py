"""Builds the manual and runs every input in it.

A LAMMPS block that starts with `units` is a whole input. Any other runs in the salt water of the
examples. A block with a caption is a file that the page's inputs may read. Blocks named
`X-colvars` or `X-plumed` must give the forces of the block named `X-ours`.
"""

import re
import shutil
import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest
from running import LAMMPS, PEER, REPORT, ROOT, Lammps, assert_same, finish, with_plumed

SALT_WATER = f"""
units real
atom_style full
read_data ../salt-water/data.nacl
include ../salt-water/in.model
group solute type 3 4
group hw type 2
group first_water id 3:5
{REPORT}
"""


class Block(NamedTuple):
    page: str
    language: str
    options: dict
    text: str


def blocks():
    for page in sorted((ROOT / "doc").glob("*.rst")):
        pattern = r"^\.\. code-block:: (\w+)\n((?:   :.*\n)*)\n((?:(?:   .*)?\n)+)"
        for language, options, text in re.findall(pattern, page.read_text(), re.MULTILINE):
            yield Block(
                page.stem,
                language,
                dict(re.findall(r":(\w+): (.*)", options)),
                textwrap.dedent(text),
            )
    for text in re.findall(r"```lammps\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL):
        yield Block("README", "LAMMPS", {}, text)


BLOCKS = list(blocks())
NAMED = {block.options["name"]: block for block in BLOCKS if "name" in block.options}


def in_examples(tmp_path, page, **options):
    shutil.copytree(ROOT / "examples/salt-water", tmp_path / "salt-water", dirs_exist_ok=True)
    lammps = Lammps(tmp_path / ("peer" if options.get("peer") else "ours"), **options)
    for block in BLOCKS:
        if block.page == page and "caption" in block.options:
            lammps.write(block.options["caption"], block.text)
    return lammps


def test_sphinx_builds_without_warnings(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "sphinx", "-q", "-W", "-n", ROOT / "doc", tmp_path], check=True
    )
    assert "gpucoord" in (tmp_path / "index.html").read_text()


def test_no_block_is_overlooked():
    pages = (ROOT / "doc").glob("*.rst")
    assert sum(page.read_text().count("code-block::") for page in pages) == sum(
        b.page != "README" for b in BLOCKS
    )


@pytest.mark.parametrize(
    "block",
    [b for b in BLOCKS if b.language == "LAMMPS" and "name" not in b.options],
    ids=lambda b: b.page,
)
def test_an_input_runs(tmp_path, block):
    lammps = in_examples(tmp_path, block.page, environment=with_plumed(PEER))
    script = block.text if block.text.startswith("units") else SALT_WATER + block.text + "run 2\n"
    output = lammps.run(script, switches=["-var", "lammps", str(LAMMPS), "-var", "steps", "100"])
    assert "Compute gpucoord" in output or "is taken over" in output
    for script in (
        b
        for b in BLOCKS
        if b.page == block.page and b.language == "python" and "caption" in b.options
        if block.text.startswith("units")
    ):
        subprocess.run([sys.executable, script.options["caption"]], cwd=lammps.folder, check=True)
        assert list(lammps.folder.glob("*.png"))


@pytest.mark.parametrize("name", [name for name in NAMED if not name.endswith("-ours")])
def test_a_mapped_input_gives_the_peers_forces(tmp_path, name):
    stem, program = name.rsplit("-", 1)
    # Only the bias acts, so that nothing can hide a difference in it.
    system = (
        SALT_WATER
        + "kspace_style none\npair_style zero 3\npair_coeff * *\nbond_style none\nangle_style none\n"
    )
    peer = in_examples(tmp_path, "migration", peer=True)
    peer.write("bias.in", NAMED[name].text)
    fix = (
        "fix b all colvars bias.in"
        if program == "colvars"
        else "fix b all plumed plumedfile bias.in outfile out"
    )
    peer.run(f"{system}{fix}\nrun 0{finish()}")
    ours = in_examples(tmp_path, "migration", environment=with_plumed(PEER))
    ours.run(f"{system}{NAMED[stem + '-ours'].text}run 0{finish()}")
    assert abs(ours.table("forces.txt")[:, 1:]).max() > 1e-4
    assert_same(ours, peer, "forces.txt", tolerance=1e-8)
