"""A member of a stack is the network that it would be alone."""

import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from goodfit.core.pipelines import fit_fresh
from goodfit.core.predictions import predictions_of
from goodfit.core.splits import draw_splits
from goodfit.core.validate import study_data
from goodfit.engine.plan import Rules, plan
from goodfit.engine.run import run
from goodfit.engine.workers import Workers
from goodfit.nets import NetClassifier, NetRegressor, path, training
from goodfit.nets.stack import Stack, run_and_capture

BASE = {"hidden": (20, 5), "epochs": 8, "batch_size": 32, "learning_rate": 0.02, "random_state": 0}
SETTINGS = list(
    ParameterGrid(
        [
            {"epochs": [2, 8], "dropout": [0, 0.3], "l2": [0, 0.1]},
            {"hidden": [(32, 9), 4, ()], "l1": [0.01]},
            {"early_stopping": [True], "patience": [1, 3], "epochs": [3, 30]},
            {"optimizer": ["sgd"], "learning_rate": [0.01, 0.1]},
            {"batch_size": [None]},
            {"random_state": [1, np.random.RandomState(2)]},
        ]
    )
)


class Keep:
    def held_out(self, block, rows):
        return {"said": predictions_of(block, rows.data)}

    def training_rows(self, job, split):
        return None


def stacked(model, data, splits, settings=SETTINGS, n_jobs=1):
    rules = Rules(one_thread=True)
    with Workers(data, n_jobs, eager=True) as workers:
        return run(plan(model, settings, rules), splits, Keep(), workers, rules)


def predictions(*given, **options):
    sweep = stacked(*given, **options)
    assert not sweep.refitted.any(), sweep.reasons
    return np.concatenate([found["said"] for found in sweep.outputs], axis=1)


def table(noisy, classes=0):
    model = (NetClassifier if classes else NetRegressor)(**BASE)
    weights = np.random.default_rng(0).integers(0, 9, 100)
    data, _ = study_data(model, *noisy(100, classes=classes), weights=weights)
    return model, data, draw_splits(data, 3, seed=0)


@pytest.mark.parametrize("classes", [0, 3])
def test_a_member_matches_the_network_trained_alone(noisy, classes):
    model, data, splits = table(noisy, classes)
    method = "predict_proba" if classes else "predict"
    for setting, together in zip(SETTINGS, predictions(model, data, splits), strict=True):
        alone = [
            getattr(fit_fresh(model, data.rows(train), setting), method)(data.X[test])
            for train, test in splits
        ]
        np.testing.assert_allclose(together, np.concatenate(alone), atol=1e-4, err_msg=str(setting))


def test_behind_other_steps_each_split_is_a_stack(noisy):
    net, data, splits = table(noisy)
    model = make_pipeline(MinMaxScaler(), net)
    settings = [{"netregressor__dropout": each} for each in (0, 0.5)]
    expected = predictions(net, data, splits, [{"dropout": each} for each in (0, 0.5)])
    np.testing.assert_allclose(predictions(model, data, splits, settings), expected, atol=1e-3)


def test_all_folds_and_settings_of_one_shape_are_one_stack(noisy):
    model = NetRegressor(**BASE)
    data, _ = study_data(model, *noisy(80))
    with mock.patch.object(training, "Stack", wraps=training.Stack) as stack:
        predictions(model, data, draw_splits(data, 3, seed=0), SETTINGS[:8])
    assert [len(call.args[0]) for call in stack.call_args_list] == [3 * 4]


def test_held_out_rows_change_no_network(noisy):
    model, data, splits = table(noisy)
    others = splits[0].test[1:]
    X, y = data.X.copy(), data.y.copy()
    X[others], y[splits[0].test] = 1e3, -50
    before, after = (
        predictions(model, each, splits)[:, 0] for each in (data, replace(data, X=X, y=y, target=y))
    )
    np.testing.assert_array_equal(before, after)


def test_order_workers_and_splitting_change_nothing(noisy, monkeypatch):
    model, data, _ = table(noisy)
    given = model, data, draw_splits(data, 3, seed=0, repeats=2)
    plain = predictions(*given)
    np.testing.assert_array_equal(predictions(*given, n_jobs=2), plain)
    monkeypatch.setattr(training, "CPU_BYTES", 150_000)
    monkeypatch.setattr(path, "AHEAD_BYTES", 1)
    np.testing.assert_allclose(predictions(*given, SETTINGS[::-1])[::-1], plain, atol=1e-4)


def test_one_that_diverges_or_is_invalid_leaves_the_others_untouched(noisy):
    model, data, splits = table(noisy)
    settings = [{"optimizer": "sgd", "learning_rate": rate} for rate in (0.01, 0.1, 1e4, -1)]
    sweep = stacked(model, data, splits, settings)
    assert "diverged" in sweep.first_error(2)
    assert "learning_rate must be" in sweep.first_error(3)
    beside = np.concatenate([found["said"][:2] for found in sweep.outputs], axis=1)
    np.testing.assert_allclose(beside, predictions(model, data, splits, settings[:2]), atol=1e-6)


def test_a_stack_is_freed_without_the_garbage_collector(noisy, monkeypatch):
    stacks = []

    def watched(members):
        stacks.append(weakref.ref(stack := Stack(members)))
        return stack

    monkeypatch.setattr(training, "Stack", watched)
    gc.disable()
    try:
        NetRegressor(**BASE, dropout=0.2, early_stopping=True).fit(*noisy(80))
        assert [stack() for stack in stacks] == [None]
    finally:
        gc.enable()


def test_threads_capture_one_at_a_time():
    order = []

    def capture(thread):
        run_and_capture(lambda: (order.append(thread), time.sleep(0.01)), "cuda")

    with mock.patch.object(torch, "cuda"), ThreadPoolExecutor(4) as pool:
        list(pool.map(capture, range(4)))
    assert len(order) == 8
    assert order[::2] == order[1::2]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("classes", [0, 3])
def test_a_gpu_trains_the_same_networks(noisy, classes):
    model, data, splits = table(noisy, classes)
    on_cpu = predictions(model, data, splits)
    on_gpu = predictions(model.set_params(device="cuda"), data, splits)
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.01)
