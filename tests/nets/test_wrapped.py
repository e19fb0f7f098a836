"""Users' own networks, in skorch's and Keras's wrappers."""

import copy

import numpy as np
import pytest
import torch

import goodfit

skorch = pytest.importorskip("skorch")


class Module(torch.nn.Sequential):
    def __init__(self):
        super().__init__(torch.nn.Linear(10, 128), torch.nn.ReLU(), torch.nn.Linear(128, 1))


def wrap(module, **settings):
    usual = {"optimizer": torch.optim.Adam, "lr": 0.02, "max_epochs": 40, "train_split": None}
    return skorch.NeuralNetRegressor(module, **usual | settings)


@pytest.fixture
def table(noisy):
    X, y = noisy(120)
    return X.astype(np.float32), y.astype(np.float32)[:, None]


def error(net, X, y):
    return goodfit.sweep(net, X, y, {"lr": [net.lr]}, cv=2, n_jobs=1).to_frame().iloc[0]


def test_a_trained_module_is_diagnosed_from_fresh_weights(table, capsys):
    net = wrap(Module()).fit(*table)
    weights = copy.deepcopy(net.module.state_dict())
    capsys.readouterr()
    report = goodfit.diagnose(net, *table, cv=2, rivals=False, n_jobs=1)
    assert report.verdict == "overfit"
    assert report.error.value > 1  # the noise, which weights that had seen these rows would beat
    assert report.train_error < 0.3  # a broadcast target would leave it at the variance
    assert "train_loss" not in capsys.readouterr().out
    torch.testing.assert_close(net.module.state_dict(), weights, rtol=0, atol=0)


def test_what_a_module_had_learnt_changes_nothing(table):
    trained = wrap(Module(), verbose=0).fit(*table).module
    errors = {error(wrap(each, max_epochs=2), *table).error for each in (trained, Module(), Module)}
    assert len(errors) == 1


def test_frozen_layers_are_kept_and_unknown_ones_refused(table):
    module = wrap(Module(), verbose=0).fit(*table).module
    module[0].requires_grad_(False)
    fitted = goodfit.diagnose(wrap(module, max_epochs=1), *table, cv=2, rivals=False, n_jobs=1)
    assert torch.equal(fitted.best_estimator.module_[0].weight, module[0].weight)
    module.offset = torch.nn.Parameter(torch.zeros(1))
    with pytest.raises(goodfit.InputError, match="module's class"):
        error(wrap(module), *table)


def test_a_trained_keras_model_starts_afresh_despite_warm_start(table, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    keras = pytest.importorskip("keras")
    X = table[0]
    model = keras.Sequential([keras.Input((10,)), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(1e-9), "mse")
    model.set_weights([np.full((10, 1), 5.0), np.zeros(1)])  # as if it had learnt the target
    net = keras.wrappers.SKLearnRegressor(model, warm_start=True)
    grid = {"fit_kwargs": [{"verbose": 0}]}
    assert goodfit.sweep(net, X, 5 * X.sum(axis=1), grid, cv=2, n_jobs=1).best_error.value > 100
