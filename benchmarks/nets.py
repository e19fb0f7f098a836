"""120 networks (24 settings on 5 folds) as one stack, against training them one by one.

python benchmarks/nets.py [--device cuda] [--epochs 20]

Every way trains 20 → 64 → 64 → 1 on 5,120 rows in batches of 128, with torch's own thread count.
No two settings differ only in their epochs, so the stack does all the arithmetic that its peers do.
"""

import argparse
import time
from itertools import pairwise

import numpy as np
import torch
from sklearn import model_selection
from sklearn.preprocessing import StandardScaler

import goodfit
from goodfit.nets import NetRegressor

GRID = {
    "dropout": [0.0, 0.1, 0.3],
    "l2": [0.0, 1e-4, 1e-3, 1e-2],
    "learning_rate": [1e-3, 3e-3],
}
FOLDS = model_selection.KFold(5)


def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6400, 20))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] + rng.normal(0, 0.5, len(X))


def search(kind, X, y, net, grid=GRID):
    """Each setting's mean squared error on the held-out folds."""
    found = kind(net, grid, cv=FOLDS, scoring="neg_mean_squared_error", refit=False).fit(X, y)
    return -found.cv_results_["mean_test_score"]


def plain_loop(X, y, net, grid=GRID):
    torch.manual_seed(net.random_state)
    return np.array(
        [
            np.mean([plain_error(X, y, *split, net, **setting) for split in FOLDS.split(X)])
            for setting in model_selection.ParameterGrid(grid)
        ]
    )


def plain_error(X, y, train, test, net, dropout, l2, learning_rate):
    """One network as a torch user writes it: rows on the device, no loader, fused Adam."""
    mean, spread = y[train].mean(), y[train].std()
    inputs, target = (
        torch.tensor(each, dtype=torch.float32, device=net.device)
        for each in (StandardScaler().fit(X[train]).transform(X), (y[:, None] - mean) / spread)
    )
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise((X.shape[1], *net.hidden, 1))]
    after = [torch.nn.ReLU(), *([torch.nn.Dropout(dropout)] if dropout else [])]
    hidden = [part for layer in layers[:-1] for part in (layer, *after)]
    model = torch.nn.Sequential(*hidden, layers[-1]).to(net.device)
    groups = [
        {"params": [layer.weight for layer in layers], "weight_decay": l2},
        {"params": [layer.bias for layer in layers]},
    ]
    optimizer = torch.optim.Adam(groups, learning_rate, fused=True)
    own_inputs, own_target = inputs[train], target[train]
    for _ in range(net.epochs):
        for rows in torch.randperm(len(train), device=net.device).split(net.batch_size):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(own_inputs[rows]), own_target[rows]).backward()
            optimizer.step()
    with torch.no_grad():
        return (model.eval()(inputs[test]) - target[test]).square().mean().item() * spread**2


def timed(way, X, y, device, epochs):
    """Seconds and errors, after a warm-up that pays for imports and the device's start."""
    first = {name: values[-1:] for name, values in GRID.items()}
    way(X, y, NetRegressor(epochs=1, device=device, random_state=0), first)
    start = time.perf_counter()
    errors = way(X, y, NetRegressor(epochs=epochs, device=device, random_state=0))
    return time.perf_counter() - start, errors


def apart(errors, others):
    """The root mean square, over the settings, of the relative difference in error."""
    return np.sqrt(np.mean(np.log(errors / others) ** 2))


def main(device, epochs):
    X, y = table()
    ways = {
        "`goodfit.GridSearchCV`": lambda *given: search(goodfit.GridSearchCV, *given),
        "scikit-learn's `GridSearchCV`": lambda *given: search(
            model_selection.GridSearchCV, *given
        ),
        "A plain torch loop": plain_loop,
    }
    results = {name: timed(way, X, y, device, epochs) for name, way in ways.items()}
    ours, errors = results["`goodfit.GridSearchCV`"]
    reseeded = NetRegressor(epochs=epochs, device=device, random_state=1)
    results["The stack, with another seed"] = None, search(goodfit.GridSearchCV, X, y, reseeded)

    print(f"{epochs} epochs on {device}, {torch.get_num_threads()} CPU threads\n")
    print("| 120 networks | Time | Against the stack | Mean error | Errors differ by |")
    print("|---|---|---|---|---|")
    for name, (seconds, theirs) in results.items():
        speed = f"{seconds:.1f} s | {seconds / ours:.1f}×" if seconds else " | "
        print(f"| {name} | {speed} | {theirs.mean():.4f} | {apart(theirs, errors):.2%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--epochs", type=int, default=20)
    main(**vars(parser.parse_args()))
