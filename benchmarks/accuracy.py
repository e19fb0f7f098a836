"""How often `diagnose` is right on simulated cases whose truth is known, and how long it takes.

python benchmarks/accuracy.py [--cases N] [--skore]

Each case is a model on a sample of a world. Its alternatives are fitted to the same sample and
scored on 10,000 fresh rows, which gives the right verdict wherever that is beyond dispute.
"""

import argparse
import time
import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import clone
from sklearn.metrics import brier_score_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from worlds import WORLDS

import goodfit


def ladders(y, regression):
    """For each kind of model, its settings from simple to flexible."""

    def scaled(model):
        return make_pipeline(StandardScaler(), model)

    def pick(module, stem):
        return getattr(module, stem + ("Regressor" if regression else "Classifier"))

    depths = (1, 2, 3, 5, 8, None)
    boosting = pick(ensemble, "HistGradientBoosting")
    yield [scaled(pick(neighbors, "KNeighbors")(k)) for k in (100, 40, 15, 7, 3, 1)]
    yield [pick(tree, "DecisionTree")(max_depth=depth, random_state=0) for depth in depths]
    yield [pick(ensemble, "RandomForest")(40, max_depth=d, random_state=0) for d in (1, 3, 6, None)]
    yield [boosting(max_iter=rounds, early_stopping=False) for rounds in (4, 12, 30, 80, 200)]
    if regression:
        yield [scaled(linear_model.Ridge(alpha)) for alpha in np.logspace(4, -2, 10)]
        yield [scaled(linear_model.Lasso(alpha * y.std())) for alpha in np.logspace(-0.3, -3, 8)]
        yield [scaled(svm.SVR(C=C * y.std(), epsilon=y.std() / 10)) for C in np.logspace(-2, 2, 6)]
    else:
        strengths = np.logspace(-3.5, 2.5, 7)
        yield [scaled(linear_model.LogisticRegression(C=C, max_iter=1000)) for C in strengths]


def loss(model, X, y):
    if hasattr(model, "predict_proba"):
        return brier_score_loss(y, model.predict_proba(X), labels=model.classes_)
    return mean_squared_error(y, model.predict(X))


def truth(own, train, simpler, richer, rival):
    """From losses on fresh rows. None where the gains are of a size to disagree about."""
    gain = {"overfit": 1 - simpler / own, "underfit": 1 - richer / own}
    bias = 1 - rival / min(train, own) if train else 0
    if gain["overfit"] >= 0.1 and gain["underfit"] < 0.05 and bias < 0.1:
        return "overfit"
    if gain["overfit"] < 0.03 and (gain["underfit"] >= 0.1 or bias >= 0.2):
        return "underfit"
    return "good" if max(gain.values()) < 0.03 and bias < 0.05 and rival > 0.9 * own else None


def all_cases():
    for seed, (name, world) in enumerate(WORLDS.items()):
        for rows in (250, 900):
            sample, fresh = world.draw(rows, 1000 + rows + seed), world.draw(10_000, seed)
            models = list(ladders(sample[1], world.noise is not None))
            fits = [[clone(model).fit(*sample) for model in ladder] for ladder in models]
            losses = [[loss(fit, *fresh) for fit in ladder] for ladder in fits]
            best = min(map(min, losses))
            for ladder, fitted, curve in zip(models, fits, losses, strict=True):
                for at, (model, fit, own) in enumerate(zip(ladder, fitted, curve, strict=True)):
                    sides = min(curve[: at + 1]), min(curve[at:])
                    if verdict := truth(own, loss(fit, *sample), *sides, best):
                        yield verdict, (name, model, sample, fresh, own, best)


def skore_seconds(model, X, y):
    import skore

    started = time.perf_counter()
    skore.evaluate(clone(model), X, y, splitter=5).checks.summarize()
    return time.perf_counter() - started


def trial(verdict, name, model, sample, fresh, own, best, with_skore):
    started = time.perf_counter()
    report = goodfit.diagnose(model, *sample)
    seconds = time.perf_counter() - started
    fixed = loss(report.best_estimator, *fresh)
    # A "good" is overruled by a cure that really works but is on no ladder.
    cured = verdict == "good" and report.verdict != "inconclusive" and fixed <= 0.9 * own
    return {
        "truth": verdict,
        "said": str(report.verdict),
        "right": report.verdict == verdict or cured,
        "excess": fixed / best - 1,
        "harmed": fixed > 1.05 * own,
        "covered": report.error.low <= own <= report.error.high,
        "best_covered": report.best_error.low <= fixed <= report.best_error.high,
        "width": (report.error.high - report.error.low) / report.error.value,
        "best_width": (report.best_error.high - report.best_error.low) / report.best_error.value,
        "seconds": seconds,
        "skore": skore_seconds(model, *sample) if with_skore else np.nan,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=120, help="a third for each verdict")
    parser.add_argument("--skore", action="store_true", help="also time skore's checks")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    by_verdict, rng = defaultdict(list), np.random.default_rng(0)
    for verdict, case in all_cases():
        by_verdict[verdict].append(case)
    found = pd.DataFrame(
        trial(verdict, *cases[at], options.skore)
        for verdict, cases in by_verdict.items()
        for at in rng.permutation(len(cases))[: options.cases // 3]
    )
    wrong = ~found["right"] & (found["said"] != "inconclusive")
    middle = found.median(numeric_only=True)
    figures = {
        "Verdicts right; wrong": f"{found['right'].mean():.1%}; {wrong.mean():.1%}",
        "Loss over the best ladder model: median; 90th percentile": (
            f"{middle['excess']:.1%}; {found['excess'].quantile(0.9):.1%}"
        ),
        "Made more than 5% worse": f"{found['harmed'].mean():.1%}",
        "`error` holds the truth; median width": (
            f"{found['covered'].mean():.1%}; {middle['width']:.2f}"
        ),
        "`best_error` holds the truth; median width": (
            f"{found['best_covered'].mean():.1%}; {middle['best_width']:.2f}"
        ),
        "Median seconds: goodfit; skore": f"{middle['seconds']:.2f}; {middle['skore']:.2f}",
    }
    print(pd.crosstab(found["truth"], found["said"]), end="\n\n")
    print(f"| Figure, over {len(found)} cases | Result |\n|---|---|")
    print(*(f"| {name} | {value} |" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
