"""Redraw the manual's figures by running its pages: `python docs/make_figures.py`."""

import contextlib
import doctest
import re
from pathlib import Path

import matplotlib.pyplot as plt

BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_page(page: Path, folder: Path) -> str:
    """Run a page's blocks in turn, in `folder`; return a report of the outputs that differ."""
    text, names, report = page.read_text("utf-8"), {"__name__": "__main__"}, []
    with contextlib.chdir(folder):
        for block in BLOCK.finditer(text):
            language, code = block.groups()
            if language == "python":
                exec(code, names)
                continue
            line = text.count("\n", 0, block.start(2))
            test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            test.globs = names
            doctest.DocTestRunner(optionflags=_FLAGS).run(
                test, out=report.append, clear_globs=False
            )
    plt.close("all")
    return "".join(report)


if __name__ == "__main__":
    plt.switch_backend("agg")
    docs = Path(__file__).resolve().parent
    (docs / "figures").mkdir(exist_ok=True)
    for page in sorted(docs.glob("*.md")):
        print(run_page(page, docs / "figures"), end="")
