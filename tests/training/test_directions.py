"""Which way a metric is better, against the lists that the libraries keep themselves."""

import inspect
from contextlib import suppress
from importlib import import_module

import numpy as np
import pytest
from sklearn.metrics import get_scorer_names

from goodfit import diagnose_log
from goodfit.training.names import metric

EPOCHS = np.arange(30)
RISING = 0.95 - 0.6 * np.exp(-EPOCHS / 4)


def torchmetrics_directions():
    pytest.importorskip("torchmetrics")
    for part in ("classification", "regression", "retrieval", "image", "audio", "segmentation"):
        for name, member in inspect.getmembers(import_module(f"torchmetrics.{part}")):
            if isinstance(higher := getattr(member, "higher_is_better", None), bool):
                yield f"val_{name}", higher


def catboost_directions():
    catboost = pytest.importorskip("catboost")
    for name, member in inspect.getmembers(catboost.metrics, inspect.isclass):
        with suppress(ValueError, TypeError, NotImplementedError, catboost.CatBoostError):
            if member().is_max_optimal() != member().is_min_optimal():
                yield f"test-{name}", member().is_max_optimal()


def lightgbm_directions():
    lightgbm = pytest.importorskip("lightgbm")
    names = "l1 l2 rmse quantile mape huber fair poisson gamma gamma_deviance tweedie ndcg map auc "
    names += "average_precision binary_logloss binary_error cross_entropy kullback_leibler"
    rows = lightgbm.Dataset(EPOCHS[:, None], np.ones(30), group=[30])
    booster = lightgbm.Booster({"metric": names.split(), "verbosity": -1}, rows)
    return [(f"valid_0-{name}", higher) for _, name, _, higher, *_ in booster.eval_train()]


def scikit_learn_directions():
    for name in get_scorer_names():
        yield f"val_{name}", True
        if name.startswith("neg_"):
            yield f"val_{name.removeprefix('neg_')}", False


@pytest.mark.parametrize(
    "library",
    [torchmetrics_directions, catboost_directions, lightgbm_directions, scikit_learn_directions],
)
def test_no_name_is_read_the_wrong_way_and_most_are_known(library):
    directions = dict(library())
    read = {name: metric(name).higher_is_better for name in directions}
    assert [name for name in read if read[name] not in (None, directions[name])] == []
    assert [name for name in read if metric(name).kind == "bookkeeping"] == []
    assert sum(each is not None for each in read.values()) > 0.7 * len(read) > 10


@pytest.mark.parametrize(
    ("name", "values", "higher"),
    [("error", RISING, True), ("loss", RISING, True), ("accuracy", 1 - RISING, False)],
)
def test_a_run_that_plainly_contradicts_its_name(name, values, higher):
    log = {f"train_{name}": values + 0.01, f"val_{name}": values}
    report = diagnose_log(log)
    assert (report.higher_is_better, report.best_step, report.verdict) == (higher, 29, "good")
    assert "despite its name" in report.findings[0].message
    assert diagnose_log(log, mode="min" if higher else "max").best_step == 0


@pytest.mark.parametrize(
    "log",
    [
        {"val_loss": RISING},
        {"loss": 1 - RISING, "val_loss": RISING},
        {"loss": 9 * RISING, "val_loss": 9 * RISING},
        {"error": 0.1 * 1.07**EPOCHS, "val_error": 0.1 * 1.07**EPOCHS},
        {"error": np.where(EPOCHS, 0.9, 0.4), "val_error": np.where(EPOCHS, 0.9, 0.4)},
    ],
)
def test_a_run_that_only_gets_worse_keeps_its_direction(log):
    assert diagnose_log(log).higher_is_better is False


@pytest.mark.parametrize(
    "names",
    [
        ("val_iou_class_0", "val_iou"),
        ("val_f1_cat", "val_f1_dog", "val_macro_f1"),
        ("eval_PER_precision", "eval_PER_f1", "eval_overall_precision", "eval_overall_f1"),
        ("coco/person_precision", "coco/bbox_mAP_50", "coco/bbox_mAP"),
        ("val_top5", "val_top1"),
    ],
)
def test_an_overall_metric_comes_before_that_of_one_class(names):
    assert diagnose_log(dict.fromkeys(names, RISING)).monitor == names[-1]


def test_metrics_that_frameworks_validate_with_and_do_not_mark():
    fastai = {"train_loss": 1 - RISING, "valid_loss": 1 - RISING, "error_rate": 1 - RISING}
    assert [each.name for each in diagnose_log(fastai).others] == ["error_rate"]
    assert diagnose_log({"loss": 1 - RISING, "accuracy/top1": RISING}).monitor == "accuracy/top1"
    mmengine = []
    for step, score in enumerate(RISING):
        mmengine.append({"step": step, "data_time": 0.1, "loss": 1 - score, "acc_seg": score})
        mmengine.append({"step": step, "data_time": 0.1, "mIoU": score})
    assert diagnose_log(mmengine).monitor == "mIoU"
    keras = {"loss": 1 - RISING, "accuracy": RISING, "val_loss": 1 - RISING}
    assert not diagnose_log(keras).others
