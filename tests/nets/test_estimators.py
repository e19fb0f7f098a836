import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import goodfit
from goodfit.nets import NetClassifier, NetRegressor
from goodfit.nets.batches import Examples, TrainingBatches
from goodfit.nets.hyperparameters import Hyperparameters
from goodfit.nets.member import Member
from goodfit.nets.stack import Stack

QUICK = {"hidden": 16, "epochs": 20, "learning_rate": 0.02}
LINEAR = {"hidden": (), "optimizer": "sgd", "batch_size": None, "random_state": 0}


@parametrize_with_checks([NetRegressor(**QUICK), NetClassifier(**QUICK)])
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("dropout", [0, 0.4])
def test_steps_agree_with_autograd(noisy, optimizer, classes, dropout):
    X, y = noisy(70, classes=classes)
    y = np.unique(y, return_inverse=True)[1] if classes else np.column_stack([y, X[:, 2]])
    net = NetRegressor((16, 32), l1=0.002, l2=0.03, learning_rate=0.01, batch_size=30)
    params = Hyperparameters.of(net.get_params() | {"optimizer": optimizer, "dropout": dropout})
    batches = TrainingBatches(Examples.of(X, y, np.linspace(0.2, 3, 70)), classes, params)
    member = Member(batches, params, frozenset())
    stack = Stack([member])

    layers = [
        [torch.tensor(a, requires_grad=True) for a in each] for each in member.initial_weights()
    ]
    kind = torch.optim.Adam if optimizer == "adam" else torch.optim.SGD
    reference = kind([part for layer in layers for part in layer], lr=0.01)
    for epoch in islice(batches.epochs(), 3):
        reported, losses = stack.train_epoch()[0], []
        for step, rows in enumerate(epoch):
            stack.cursor.fill_(step)
            masks = [mask[0].T for mask in stack._masks()] if dropout else [1, 1]
            signal = torch.tensor(batches.inputs[rows]).double()
            for (weights, biases), mask in zip(layers, masks, strict=False):
                signal = (signal @ weights.T + biases).relu() * mask
            said = signal @ layers[-1][0].T + layers[-1][1]
            targets = torch.tensor(batches.targets[rows]).double()
            if classes:
                each = torch.nn.CrossEntropyLoss(reduction="none")(said, targets[:, 0].long())
            else:
                each = (said - targets[:, :2]).square().mean(dim=1)
            losses.append(each @ targets[:, -1])
            penalty = sum(0.002 * w.abs().sum() + 0.015 * w.square().sum() for w, _ in layers)
            reference.zero_grad()
            (losses[-1] + penalty).backward()
            reference.step()
        assert reported == pytest.approx(np.mean([each.item() for each in losses]), rel=1e-5)
    for ours, theirs in zip(stack.weights.layers, layers, strict=True):
        for part, expected in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(part.ravel(), expected.detach().ravel(), atol=2e-5)


def test_dropout_drops_its_share_afresh_and_keeps_the_mean(noisy):
    params = Hyperparameters.of(NetRegressor(dropout=0.3).get_params())
    stack = Stack(
        [Member(TrainingBatches(Examples.of(*noisy(256), None), 0, params), params, frozenset())]
    )
    masks = []
    for _ in range(2):
        stack.train_epoch()
        stack.cursor.zero_()
        masks.append(torch.cat(stack._masks()).numpy())
    assert np.mean(masks) == pytest.approx(1, abs=0.015)
    assert np.mean(masks[0] == 0) == pytest.approx(0.3, abs=0.015)
    assert np.mean((masks[0] == 0) & (masks[1] == 0)) == pytest.approx(0.09, abs=0.015)


def test_without_hidden_layers_the_penalties_are_those_of_linear_models(noisy):
    X, y = map(scale, noisy(100))
    weights = np.linspace(0.5, 1.5, 100)
    net = NetRegressor(**LINEAR, l2=0.4, learning_rate=0.2).fit(X, y)
    np.testing.assert_allclose(net.predict(X), Ridge(20).fit(X, y).predict(X), atol=1e-5)
    net = NetRegressor(**LINEAR, l1=0.2, learning_rate=0.01, epochs=500).fit(X, y)
    np.testing.assert_allclose(net.predict(X), Lasso(0.1).fit(X, y).predict(X), atol=0.02)
    net = NetClassifier(**LINEAR, learning_rate=1, epochs=300).fit(X, y > 0, weights)
    peer = LogisticRegression(C=np.inf, tol=1e-9).fit(X, y > 0, weights)
    np.testing.assert_allclose(net.predict_proba(X), peer.predict_proba(X), atol=1e-4)


def test_units_containers_and_weightless_rows_change_nothing(noisy):
    X, y = noisy(300)
    net = NetRegressor(**QUICK, random_state=0)
    said = net.fit(X, y).predict(X)
    rescaled = X * np.logspace(-6, 6, 10) + 5
    np.testing.assert_allclose(net.fit(rescaled, y * 1e6).predict(rescaled) / 1e6, said, atol=1e-3)
    np.testing.assert_allclose(net.fit(sparse.csr_array(X), y).predict(X), said, atol=1e-9)
    net.fit(np.vstack([X * 9, X]), np.r_[-y, y], np.repeat([0, 1], 300))
    np.testing.assert_allclose(net.predict(X), said, atol=1e-9)


def test_a_column_that_never_varied_is_ignored(noisy):
    X, y = noisy(50)
    net = NetRegressor(**QUICK).fit(np.c_[X, np.full(50, 0.1)], y)
    np.testing.assert_array_equal(*(net.predict(np.c_[X, np.full(50, v)]) for v in (0.1, 1e6)))


def test_history_is_read_and_early_stopping_keeps_its_best_epoch(noisy):
    (X, y), (X_val, y_val) = noisy(200), noisy(500, seed=1)
    net = NetRegressor(learning_rate=0.003, random_state=0).fit(X, y, X_val=X_val, y_val=y_val)
    report, last_error = goodfit.diagnose_log(net.history_), net.history_["val_loss"][-1]
    assert report.verdict == "overfit"
    assert last_error == pytest.approx(np.mean((net.predict(X_val) - y_val) ** 2) / y.var(), 1e-4)

    net.set_params(early_stopping=True).fit(X, y, X_val=X_val, y_val=y_val)
    assert net.best_epoch_ == report.best_step == len(net.history_["loss"]) - net.patience
    rerun = NetRegressor(learning_rate=0.003, epochs=net.best_epoch_, random_state=0).fit(X, y)
    np.testing.assert_array_equal(net.predict(X_val), rerun.predict(X_val))


def test_the_validation_share_keeps_the_classes_and_stays_out_of_training():
    X, y = np.arange(100.0)[:, None], (np.arange(100) < 20).astype(int)
    params = Hyperparameters.of(NetClassifier(early_stopping=True, batch_size=32).get_params())
    batches = TrainingBatches(Examples.of(X, y, None), 2, params)
    trained, held = (
        rows[batches.targets[rows, -1] > 0]
        for rows in (next(batches.epochs()), batches.validation_batches)
    )
    assert sorted([*trained, *held]) == list(range(100))
    assert np.bincount(batches.targets[held, 0].astype(int)).tolist() == [8, 2]
    assert batches.inputs[trained].mean() == pytest.approx(0, abs=1e-6)


def test_divergence_is_an_error_that_leaves_its_history(noisy):
    X, y = noisy(100)
    net = NetRegressor(**QUICK).fit(X, y).set_params(optimizer="sgd", learning_rate=5)
    with pytest.raises(goodfit.InputError, match=r"diverged in epoch \d+\. Lower learning_rate"):
        net.fit(X, y)
    assert goodfit.diagnose_log(net.history_).verdict == "diverged"
    with pytest.raises(NotFittedError):
        net.predict(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden", (8, 0)),
        ("hidden", "wide"),
        ("hidden", (10**6, 10**6)),
        ("dropout", 1),
        ("l1", -1),
        ("l2", np.nan),
        ("learning_rate", 0),
        ("optimizer", "lbfgs"),
        ("epochs", 2.5),
        ("batch_size", 0),
        ("early_stopping", "yes"),
        ("device", "cuda:99"),
    ],
)
def test_a_bad_setting_is_named(noisy, name, value):
    with pytest.raises(goodfit.InputError, match=name):
        NetRegressor(**{name: value}).fit(*noisy(20))


def test_torch_is_left_as_it_was(noisy):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    goodfit.sweep(NetRegressor(**QUICK), *noisy(40), {"dropout": [0, 0.5]}, cv=2, n_jobs=1)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_without_torch_the_install_command_is_named():
    code = "import sys; sys.modules['torch'] = None; from goodfit.nets import NetRegressor"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'goodfit[torch]'" in ran.stderr
