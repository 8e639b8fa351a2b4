"""Reads the manual's code blocks for the tests.

A block with a caption is a file that the page's inputs may read. A block of the class `output` has
lines that the last LAMMPS block before it must print.
"""

import re
import shutil
import textwrap
from typing import NamedTuple

from running import ROOT, Lammps


class Block(NamedTuple):
    page: str
    language: str
    options: dict
    text: str


def read_blocks():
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


BLOCKS = list(read_blocks())
NAMED = {block.options["name"]: block for block in BLOCKS if "name" in block.options}


def promised_output(block):
    lines = []
    for later in BLOCKS[BLOCKS.index(block) + 1 :]:
        if later.page != block.page or later.language == "LAMMPS":
            break
        if later.options.get("class") == "output":
            lines += later.text.strip().splitlines()
    return lines


def in_examples(tmp_path, page, folder="ours", **options):
    """A new folder beside the salt water, with the files of this page."""
    shutil.copytree(ROOT / "examples/salt-water", tmp_path / "salt-water", dirs_exist_ok=True)
    lammps = Lammps(tmp_path / folder, **options)
    for block in BLOCKS:
        if block.page == page and "caption" in block.options:
            lammps.write(block.options["caption"], block.text)
    return lammps
