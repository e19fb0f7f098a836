"""Errors that choose nothing: on shuffled splits for comparison, and on the test rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from goodfit.core.data import Data
from goodfit.core.errors import InputError
from goodfit.diagnosis.measures import familiar
from goodfit.diagnosis.report import Diagnosis
from goodfit.engine.run import Grid


def add_shuffled_error(report: Diagnosis) -> None:
    """What plain cross-validation would have claimed."""
    subject = report.subject
    data = replace(subject.lab.data, groups=None, time=None)
    with subject.lab.on(data) as lab:
        splits = lab.splits(5)[: 5 if len(data) < 10_000 else 2]
        sweep = lab.measure([Grid(subject.model)], splits, "The shuffled error", predictions=True)
    if usable := lab.usable(sweep, splits, 0):
        report.shuffled_error = lab.evidence(sweep, splits, usable).error(0)
        index = np.concatenate([splits[number].test for number in usable])
        said = np.concatenate([sweep.outputs[number]["said"][0] for number in usable])
        report.measures["shuffled"] = familiar(subject.model, data, index, said)


def score_test_rows(report: Diagnosis, test: Data, fitted: Any) -> None:
    """Once, after every choice is made. `fitted` is the model on all other rows, if at hand."""
    subject = report.subject
    if report.winner is None:
        fitted = report.best_estimator
    elif fitted is None:
        fitted, _ = subject.lab.on(subject.whole).fit(subject.model)
    lab, errors = subject.lab.on(test), []
    if lab.loss.name == "Brier score":  # a class that only the test rows hold must not rescale it
        lab.loss = subject.lab.loss
    for name, model in (("new", fitted), ("best", report.best_estimator)):
        evidence, said = lab.score(model)
        if not np.isfinite(evidence.means[0]):
            raise InputError(
                f"The {lab.loss.name} of the test rows is not a number. Check that they hold every "
                "class, or choose another metric."
            )
        errors.append(evidence.error(0))
        report.measures[name] = familiar(
            model, test, np.arange(len(test)), said, lab.loss, errors[-1]
        )
    report.error, report.best_error = errors
    report.method = f"{len(test):,} test rows, after choosing by {report.method}"
