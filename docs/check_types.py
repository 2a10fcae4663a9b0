"""Check the manual's code and the guide's examples with pyright and mypy.

Run `python -m docs.check_types`, or name some pages: `python -m docs.check_types docs/groups.md`.
"""

import doctest
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from docs.make_figures import BLOCK

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples" / "extensions"

# A page is a session at the prompt: it rebinds names, shows values and annotates nothing.
# pandas and scikit-learn ship no types, and neither checker guesses them.
FOR_MYPY = (
    "# mypy: allow-redefinition, allow-untyped-defs, allow-untyped-calls, allow-subclassing-any, "
    'allow-untyped-decorators, disable-error-code="import-untyped"'
)
FOR_PYRIGHT = {
    "extraPaths": [str(ROOT)],
    "useLibraryCodeForTypes": False,
    "reportUnusedExpression": False,
}
# matplotlib says that `ax.figure` may be a SubFigure, which has no `savefig`.
MATPLOTLIBS_OWN = '"SubFigure"'


def script(page: Path) -> str:
    """The page's code, each line at its own number, less the examples that show an error."""
    text = page.read_text("utf-8")
    lines = [FOR_MYPY] + [""] * text.count("\n")
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        pieces = [(0, code)]
        if language == "pycon":
            examples = doctest.DocTestParser().get_examples(code)
            pieces = [(each.lineno, each.source) for each in examples if not each.exc_msg]
        for offset, source in pieces:
            start = text.count("\n", 0, block.start(2)) + offset
            lines[start : start + source.count("\n")] = source.removeprefix("_ = ").splitlines()
    return "\n".join(lines)


def errors(checker: str, *arguments: object) -> list[str]:
    """The errors that a checker reports, one line each."""
    command = [sys.executable, "-m", checker, *map(str, arguments)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    found = [line.strip() for line in run.stdout.splitlines() if " error: " in line]
    if run.returncode and not found:
        sys.exit(f"{checker} did not run:\n{run.stdout}{run.stderr}")
    return [f"{checker}: {line}" for line in found if MATPLOTLIBS_OWN not in line]


def check(pages: list[Path]) -> list[str]:
    """What either checker refuses in the pages and the examples."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scripts = {folder / f"page_{page.stem.replace('-', '_')}.py": page for page in pages}
        for path, page in scripts.items():
            path.write_text(script(page), "utf-8")
        (folder / "pyrightconfig.json").write_text(json.dumps(FOR_PYRIGHT))
        found = errors("pyright", "--pythonpath", sys.executable, "-p", folder, *scripts, EXAMPLES)
        found += errors("mypy", "--follow-imports=silent", *scripts, EXAMPLES)
    for path, page in scripts.items():
        found = [line.replace(str(path), page.name) for line in found]
    return found


if __name__ == "__main__":
    everything = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    refused = check([Path(name) for name in sys.argv[1:]] or everything)
    print(*refused, f"{len(refused)} errors", sep="\n")
    sys.exit(bool(refused))
