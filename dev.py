"""Set up a private environment in .venv, then try, test or lint goodfit. Needs only Python.

python dev.py example          diagnose a decision tree on scikit-learn's diabetes table
python dev.py test [ARGS]      run the tests; ARGS go to pytest
python dev.py lowest           run the tests on the oldest dependencies that are allowed
python dev.py lint             run ruff, mypy and import-linter
python dev.py install GROUP    add a dependency group: frameworks or benchmarks
"""

import hashlib
import os
import subprocess
import sys
import tomllib
import venv
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / (".venv-lowest" if sys.argv[1:2] == ["lowest"] else ".venv")
TOOLS = HOME / ("Scripts" if os.name == "nt" else "bin")
WRITE_TABLE = (
    "import sys; from sklearn.datasets import load_diabetes; "
    "load_diabetes(as_frame=True, scaled=False).frame.to_csv(sys.argv[1], index=False)"
)


def run(tool: str, *arguments: str | Path) -> None:
    if status := subprocess.call([TOOLS / tool, *arguments], cwd=ROOT):
        sys.exit(status)


def install(*groups: str, pins: Sequence[str] = ()) -> None:
    """Does nothing if these groups were installed since pyproject.toml last changed."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + " ".join(groups).encode()
    stamp = HOME / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"Installing goodfit in {HOME} ...", file=sys.stderr)
    if not TOOLS.exists():
        venv.create(HOME, with_pip=True)
    pip = ("python", "-m", "pip", "install", "--quiet")
    run(*pip, "pip>=25.1")  # the first to know dependency groups
    run(*pip, "--editable", ".", *pins, *(f"--group={group}" for group in groups))
    stamp.touch()


def lowest_versions() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [requirement.replace(">=", "==") for requirement in project["dependencies"]]


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    if command == "example":
        install()
        table = HOME / "diabetes.csv"
        run("python", "-c", WRITE_TABLE, table)
        run("goodfit", "check", table, "--target", "target", "--model", "tree", *arguments)
    elif command in ("test", "lowest"):
        install("test", pins=lowest_versions() if command == "lowest" else ())
        run("python", "-m", "pytest", *(arguments or ["--numprocesses=auto", "--maxprocesses=4"]))
    elif command == "lint":
        install("lint")
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
        run("lint-imports")
    elif command == "install":
        install(*arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
