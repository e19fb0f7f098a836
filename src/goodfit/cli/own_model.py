"""A user's own model for `--model`: one in a Python file, or a saved one."""

import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.base import clone

from goodfit.cli.models import RECIPES
from goodfit.core.errors import InputError, described, unknown_name
from goodfit.core.validate import classifies


@dataclass(frozen=True)
class Loaded:
    """A user's own model, and the columns that it was trained on if it says."""

    estimator: Any
    columns: Sequence[str] = ()


def file_of(spec: str | None) -> Path | None:
    """The file that `spec` names, unless it is the name of one of our models."""
    if spec is None or spec.lower() in RECIPES:
        return None
    if spec.lower().endswith((".skops", ".py")):
        return Path(spec)
    if ".py:" in spec:
        return Path(spec.rpartition(":")[0])
    if Path(spec).suffix:
        raise InputError(
            f"Cannot use {spec} as a model: a pickle is never opened. Name FILE.py:NAME or "
            "FILE.skops."
        )
    raise unknown_name("model", spec, RECIPES)


def load(spec: str, path: Path) -> Loaded:
    if path.suffix.lower() == ".skops":
        from goodfit.tables.store import load_model

        saved = load_model(path)
        loaded = Loaded(saved.estimator, list(saved.columns))
    else:
        loaded = Loaded(_from_source(path, spec.removeprefix(str(path)).rpartition(":")[2]))
    classifies(loaded.estimator)
    return Loaded(clone(loaded.estimator), loaded.columns)


def _from_source(path: Path, name: str) -> Any:
    """Runs the file, as the user asked by naming it. NAME is a model, or makes one when called."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name the model as FILE.py:NAME.")
    sys.path.insert(0, str(path.resolve().parent))  # as when Python runs it, for its own imports
    try:
        names = runpy.run_path(str(path))
        found = names.get(name or "model")
        made = isinstance(found, type) or (callable(found) and not hasattr(found, "fit"))
        model = found() if found is not None and made else found
    except (Exception, SystemExit) as error:
        raise InputError(f"Running {path} failed: {described(error)}") from error
    if model is None:
        defined = (each for each in names if not each.startswith("_"))
        raise unknown_name(f"name in {path} such as", name or "model", defined)
    return model
