"""Bagging: a smaller ensemble is the first members of a larger one."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.utils import check_array

from goodfit.core.data import Array, Inputs, Rows
from goodfit.families.base import Axis, Family
from goodfit.families.kinds import forest
from goodfit.families.stages import Stages, StagesPath, at_counts


class BaggingPath(StagesPath):
    types = (BaggingRegressor, BaggingClassifier)
    varies = ("n_estimators",)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        bag = self.fitted(train, counts[-1])
        classes = getattr(bag, "classes_", None)

        def walk(X: Inputs, method: str) -> Iterator[Array]:
            X = check_array(X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)
            by_votes = classes is not None and method != "decision_function"
            outputs = (
                _votes(member, X[:, columns], bag.n_classes_)
                if by_votes
                else getattr(member, method)(X[:, columns])
                for member, columns in zip(bag.estimators_, bag.estimators_features_, strict=True)
            )
            for count, total in zip(counts, at_counts(accumulate(outputs), counts), strict=True):
                mean = total / count
                yield (
                    bag.classes_[mean.argmax(axis=1)] if by_votes and method == "predict" else mean
                )

        return Stages(walk)


def _votes(member: Any, X: Inputs, classes: int) -> Array:
    if not hasattr(member, "predict_proba"):
        return np.eye(classes)[member.predict(X)]
    votes = np.zeros((X.shape[0], classes))
    votes[:, member.classes_] = member.predict_proba(X)
    return votes


FAMILY = Family(
    "bagging",
    BaggingPath.types,
    axes=(Axis("n_estimators", -1, forest.sizes, role="ensemble", limits=(1, 1000)),),
    paths=(BaggingPath,),
)
