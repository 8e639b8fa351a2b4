"""Builds the manual and runs every input in it, but for those that test_howtos.py follows.

A LAMMPS block that starts with `units` is a whole input. Any other runs in the salt water of the
examples. Blocks named `X-colvars` or `X-plumed` must give the forces of the block named `X-ours`.
"""

import subprocess
import sys

import pytest
from manual import BLOCKS, NAMED, in_examples, promised_output
from running import LAMMPS, PEER, REPORT, ROOT, assert_same, finish, with_plumed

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

# A block with a name or a caption has a test of its own.
INPUTS = [b for b in BLOCKS if b.language == "LAMMPS" and not b.options]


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
    assert sum(len(promised_output(block)) for block in INPUTS) == sum(
        len(b.text.strip().splitlines()) for b in BLOCKS if b.options.get("class") == "output"
    )


@pytest.mark.parametrize("block", INPUTS, ids=lambda b: b.page)
def test_an_input_runs(tmp_path, block):
    lammps = in_examples(tmp_path, block.page, environment=with_plumed(PEER))
    script = block.text if block.text.startswith("units") else SALT_WATER + block.text + "run 2\n"
    output = lammps.run(script, switches=["-var", "lammps", str(LAMMPS), "-var", "steps", "100"])
    assert "Compute gpucoord" in output or "is taken over" in output
    printed = [line.split() for line in output.splitlines()]
    for line in promised_output(block):
        assert line.split() in printed, output[-3000:]


@pytest.mark.parametrize("name", [n for n in NAMED if n.endswith(("-colvars", "-plumed"))])
def test_a_mapped_input_gives_the_peers_forces(tmp_path, name):
    stem, program = name.rsplit("-", 1)
    # Only the bias acts, so that nothing can hide a difference in it.
    system = (
        SALT_WATER
        + "kspace_style none\npair_style zero 3\npair_coeff * *\nbond_style none\nangle_style none\n"
    )
    peer = in_examples(tmp_path, "migration", "peer", peer=True)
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
