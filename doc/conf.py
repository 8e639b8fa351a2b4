"""Sphinx's settings: python -m sphinx doc build/manual"""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Text
from sphinx.application import Sphinx

project = "USER-GPUCOORD"
html_theme = "alabaster"
html_theme_options = {"page_width": "1100px"}
html_show_copyright = False


class LammpsLexer(RegexLexer):  # type: ignore[misc]
    tokens: ClassVar[dict[str, Any]] = {
        "root": [(r"#.*", Comment), (r"^\w+", Keyword), (r"[^#\n]+|\n", Text)]
    }


def setup(app: Sphinx) -> None:
    app.add_lexer("LAMMPS", LammpsLexer)
