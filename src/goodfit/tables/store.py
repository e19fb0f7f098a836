"""Keep a fitted model in a file that runs no code when it is opened.

The file is the estimator as skops saves it, which is a zip archive, with one more member that
says how to read a table for it.
"""

import io
import json
import os
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from goodfit.core.errors import InputError
from goodfit.core.files import atomic
from goodfit.tables.archive import from_archive, to_archive
from goodfit.tables.formats import ColumnFormat, Matcher, formats_of
from goodfit.tables.kinds import kinds_of
from goodfit.tables.limits import check_size
from goodfit.tables.options import find_names
from goodfit.tables.read import load_table
from goodfit.tables.source import TablePath

FORMAT_VERSION = 2

_MANIFEST = "goodfit.json"


@dataclass(frozen=True)
class SavedModel:
    """
    A fitted estimator, with what it takes to read a table for it.

    Its methods take a frame, or the path of a table to read as the training table was read.
    Columns are found by name, whatever their order and letter case.

    Parameters
    ----------
    estimator : estimator
        The fitted model.
    columns : mapping of str to str
        The inputs and their kinds. A plain skops file has no kinds, and perhaps no names.
    target : str, optional
        The name of the column that it predicts.
    labels : list of str
        The estimator's `classes_`, as the training file spelt them.
    formats : mapping of str to ColumnFormat
        How the training table wrote each input, and what values it held.

    See Also
    --------
    load_model : Open a saved model.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> from goodfit.tables.store import SavedModel
    >>> fitted = LinearRegression().fit(pd.DataFrame({"size": [1, 2]}), [10, 20])
    >>> saved = SavedModel(fitted, {"size": "number"})
    >>> saved.predict(pd.DataFrame({"id": ["a"], "Size": [3]})).round()
    array([30.])
    """

    estimator: Any
    columns: Mapping[str, str | None]
    target: str | None = None
    labels: list[str] = field(default_factory=list)
    formats: Mapping[str, ColumnFormat] = field(default_factory=dict)

    def predict(self, frame: pd.DataFrame | TablePath) -> Any:
        """The estimator's predictions, from the frame's columns of the right names."""
        return self.estimator.predict(self.inputs(frame))

    def predict_proba(self, frame: pd.DataFrame | TablePath) -> Any:
        """A classifier's probabilities, with a column for each of `labels`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError("This model gives no probabilities. Use predict.")
        return self.estimator.predict_proba(self.inputs(frame))

    def inputs(self, frame: pd.DataFrame | TablePath) -> Any:
        if isinstance(frame, str | os.PathLike):
            kinds, formats = self.columns, self.formats
            frame = load_table(frame, kinds=kinds, formats=formats, most_rows=sys.maxsize).frame
        if self.columns:
            frame = frame.rename(columns=str)
            found = find_names(self.columns, frame.columns.tolist())
            frame = Matcher(self.formats).match(frame[found].set_axis(list(self.columns), axis=1))
        return frame if hasattr(self.estimator, "feature_names_in_") else frame.to_numpy()


def save_model(
    estimator: Any,
    path: str | os.PathLike[str],
    frame: pd.DataFrame,
    target: str,
    labels: Mapping[Any, str] | None = None,
    read_as: Mapping[str, ColumnFormat] | None = None,
) -> None:
    """Write a fitted estimator to `path`, whole or not at all.

    Args:
        frame: The estimator's input in training. The target's column, if there, is ignored.
        target: The name of what it predicts.
        labels: The spelling of each class, where that is not `str(label)`.
        read_as: The conventions by which the columns were read from a file.
    """
    frame = frame.drop(columns=target, errors="ignore")
    formats = formats_of(frame, read_as or {})
    manifest = {
        "format_version": FORMAT_VERSION,
        "target": target,
        "columns": kinds_of(frame),
        "formats": {name: vars(each) for name, each in formats.items()},
        "labels": _labels(estimator, labels or {}),
    }
    data = to_archive(estimator)
    with atomic(path) as draft:
        draft.write_bytes(data)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
            _check_unpacked_size(archive)


def check_savable(estimator: Any) -> None:
    """Refuse, before the long work, an estimator whose very settings cannot be saved."""
    to_archive(estimator)


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    """
    Open a model that goodfit or skops saved.

    Only known types load, and nothing is unpickled. Any other file raises InputError.

    Parameters
    ----------
    path : str or path-like
        A file from `goodfit check --save`, `save_model` or `skops.io.dump`.

    Returns
    -------
    SavedModel
        The model. It predicts from a frame, and holds the fitted `estimator`.

    See Also
    --------
    read_table : Read a table to predict from.
    goodfit.tables.store.save_model : Write such a file from Python.

    Examples
    --------
    >>> import goodfit, pandas as pd, tempfile
    >>> from sklearn.linear_model import LinearRegression
    >>> from goodfit.tables.store import save_model
    >>> X, path = pd.DataFrame({"size": [1, 2]}), tempfile.mkdtemp() + "/model.skops"
    >>> save_model(LinearRegression().fit(X, [10, 20]), path, X, target="price")
    >>> goodfit.load_model(path).predict(pd.DataFrame({"size": [3]})).round()
    array([30.])
    """
    try:
        with Path(path).open("rb") as file:
            return _load(file)
    except InputError as error:
        raise InputError(f"Cannot load {path}. {error}") from None
    except OSError as error:
        raise InputError(f"Cannot load {path}. {error.strerror}. Name a saved model.") from None
    except Exception as error:  # A damaged file can fail anywhere in skops or scikit-learn.
        raise InputError(
            f"Cannot load {path}. It is damaged or not a skops file ({error}); a pickle is never "
            "opened. Save the model again with --save or skops.io.dump."
        ) from error


def _load(file: io.BufferedReader) -> SavedModel:
    with zipfile.ZipFile(file) as archive:
        _check_unpacked_size(archive)
        manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else None
    if manifest and manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"It has format version {manifest['format_version']}, and this goodfit reads up to "
            f"{FORMAT_VERSION}. Upgrade goodfit."
        )
    file.seek(0)
    estimator = from_archive(file.read())
    if manifest:
        formats = {name: ColumnFormat(**each) for name, each in manifest.get("formats", {}).items()}
        return SavedModel(
            estimator, manifest["columns"], manifest["target"], manifest["labels"], formats
        )
    names = dict.fromkeys(getattr(estimator, "feature_names_in_", ()))
    return SavedModel(estimator, names, labels=_labels(estimator, {}))


def _check_unpacked_size(archive: zipfile.ZipFile) -> None:
    check_size(sum(part.file_size for part in archive.infolist()), "Save a smaller model.")


def _labels(estimator: Any, spellings: Mapping[Any, str]) -> list[str]:
    return [spellings.get(label, str(label)) for label in getattr(estimator, "classes_", ())]
