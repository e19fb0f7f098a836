"""The arguments that the drop-ins share, and whether the engine should take them on.

Whatever is unusual or invalid goes to scikit-learn, whose results and errors are then its own.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import LeaveOneOut, check_cv
from sklearn.utils import get_tags, indexable
from sklearn.utils.validation import has_fit_parameter

from goodfit.core.data import Data
from goodfit.core.early_stopping import stops_early
from goodfit.core.pipelines import fit_fresh, steps_of
from goodfit.core.predictions import Live
from goodfit.core.settings import Setting
from goodfit.core.splits import AllButOne, Split
from goodfit.core.stand_in import score_with
from goodfit.core.validate import as_inputs, as_target, as_weights, classifies, with_target
from goodfit.engine.fit_context import captured_warnings
from goodfit.engine.plan import Job, Rules, plan
from goodfit.families.base import is_count
from goodfit.studies.scoring import Score, Scores, pooled


@dataclass(frozen=True)
class Work:
    """What the engine needs to answer a call."""

    data: Data
    settings: Sequence[Setting]
    jobs: list[Job]
    rules: Rules
    scores: Scores


@dataclass
class DropInCall:
    estimator: Any
    X: Any
    y: Any
    groups: Any
    cv: Any  # replaced by its splits, since it may give them only once
    scoring: Any
    params: Any  # for the estimator's `fit`
    n_jobs: Any
    verbose: Any
    error_score: Any
    exact: bool
    weighted: bool = False  # whether scorers get the weights too

    def __post_init__(self) -> None:
        self.splits: Sequence[Split] = []
        splits: Sequence[Split]
        config = get_config()
        if config["enable_metadata_routing"] or config["array_api_dispatch"]:
            return
        with suppress(Exception):
            self.X, self.y, groups = indexable(self.X, self.y, self.groups)
            self.cv = check_cv(self.cv, self.y, classifier=is_classifier(self.estimator))
            rows = np.arange(len(self.y))
            if type(self.cv) is LeaveOneOut:
                splits, singles = AllButOne(len(rows)), len(rows) > 1
            else:
                pairs = self.cv.split(self.X, self.y, groups)
                self.cv = splits = [Split(rows[train], rows[test]) for train, test in pairs]
                singles = any(len(split.test) == 1 for split in splits)
            if singles:
                weights = self.params["sample_weight"] if self.weighted else None
                self.scoring = pooled(self.scoring, self.estimator, self.y, weights)
            self.splits = splits if all(len(side) for split in splits for side in split) else []

    def work(self, settings: Sequence[Setting], with_training: bool) -> Work | None:
        """None if scikit-learn should answer."""
        with suppress(Exception), captured_warnings():
            if self._is_ordinary(settings) and (planned := self._plan(settings)):
                work = Work(self._data(), settings, *planned, self._scores(with_training))
                if self._can_score(work):
                    return work
        return None

    def _is_ordinary(self, settings: Sequence[Setting]) -> bool:
        names = {f"{steps_of(self.estimator)[-1][0]}sample_weight"}
        values = {value for each in settings for value in each.values() if isinstance(value, str)}
        return bool(
            self.splits
            and settings
            and not self.verbose
            and (self.n_jobs is None or is_count(abs(self.n_jobs)))
            and (isinstance(self.error_score, Real) or self.error_score == "raise")
            and (self.params or {}).keys() <= names
            and not (get_tags(self.estimator).input_tags.pairwise or "precomputed" in values)
        )

    def _plan(self, settings: Sequence[Setting]) -> tuple[list[Job], Rules] | None:
        """None unless there is a path, a first step to share, or a split for every row."""
        rules = Rules(exact=self.exact)
        jobs = plan(self.estimator, settings, rules)
        firsts = [job.early[0].key for job in jobs if job.early]
        shared = any(job.path for job in jobs) or len(set(firsts)) < len(firsts)
        if not (shared or isinstance(self.splits, AllButOne)):
            return None
        for step in {step.key: step for job in jobs for step in job.early + job.late[:-1]}.values():
            step.to_read()  # an unknown parameter raises, so that scikit-learn reports it
        finals = [job.late[-1].to_read() for job in jobs]
        if any(map(stops_early, finals)):
            return None  # without rows to stop on, the fit must fail as scikit-learn's does
        if self.params and not all(has_fit_parameter(each, "sample_weight") for each in finals):
            return None
        return jobs, rules

    def _data(self) -> Data:
        X = self.X
        if isinstance(X, list | tuple):  # an array would turn mixed cells into text
            X = np.array(X, object if isinstance(X[0], str) else float)
        X = X if hasattr(X, "iloc") else as_inputs(X)
        y, given = as_target(self.y, X), next(iter((self.params or {}).values()), None)
        weights = None if given is None else as_weights(given, len(y))
        data = Data(X, y, y, weights=weights, column_target=np.ndim(self.y) > y.ndim)
        return with_target(data, classifies(self.estimator))

    def _scores(self, with_training: bool) -> Scores:
        check_scoring(self.estimator, self.scoring)
        if isinstance(self.scoring, list | tuple):
            named = dict(zip(self.scoring, self.scoring, strict=True))
        else:
            named = self.scoring if isinstance(self.scoring, dict) else {"score": self.scoring}
        by_name = {name: Score.of(each, self.estimator) for name, each in named.items()}
        return Scores(by_name, self.weighted, with_training)

    def _can_score(self, work: Work) -> bool:
        """Whether predictions are all that the scorers need. In doubt, one real fit shows it."""
        asked = self.scoring.values() if isinstance(self.scoring, dict) else [self.scoring]
        if any(each is None for each in asked) and not all(map(_scores_as_usual, work.jobs)):
            return False
        doubtful = [
            score
            for score in work.scores.by_name.values()
            if score.plain or (self.weighted and not score.metric)
        ]
        if self.weighted and not all(
            "sample_weight" in signature(score.scorer).parameters for score in doubtful
        ):
            return False
        if not doubtful:
            return True
        train, test = (work.data.rows(index) for index in self.splits[0])
        model = fit_fresh(self.estimator, train, work.settings[0])
        weights = test.weights if self.weighted else None
        return all(
            np.isclose(
                score.of_model(model, test.fresh_X(), test.y, weights),
                score_with(score.scorer, Live(model, test), test, self.weighted)[0],
                atol=0,
            )
            for score in doubtful
        )


def _scores_as_usual(job: Job) -> bool:
    """Whether R² or accuracy can take the place of `score` for a model that is never fitted."""
    library = job.late[-1].template.score.__module__.partition(".")[0]
    return job.path is None or library in ("sklearn", "catboost")
