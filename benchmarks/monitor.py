"""Monitor against fixed patience, and the log verdict, on training runs with a known truth.

Each run trains a network or a boosted ensemble on a simulated table and records, at every step,
the loss on its training rows, on its validation rows and on 4,000 fresh rows (the truth).

    python benchmarks/monitor.py [--runs 600] [--first-seed 2000]

The constants in goodfit.training were chosen on other runs, among them the seeds below 2000.
"""

import argparse
import tempfile
import warnings
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import lightgbm
import numpy as np
from joblib import Memory
from scipy.special import expit
from sklearn.neural_network import MLPClassifier, MLPRegressor

import goodfit

STEPS = 300
FRESH_ROWS = 4000
cache = Memory(Path(tempfile.gettempdir()) / "goodfit-benchmarks", verbose=0)


def draw_world(rng):
    """Training, validation and fresh rows of one random problem."""
    columns = rng.choice([4, 10, 30])
    sizes = [rng.choice([150, 400, 1200]), rng.choice([100, 300, 1000]), FRESH_ROWS]
    X = rng.normal(size=(sum(sizes), columns))
    a, b, c = X[:, :3].T
    line = X @ rng.normal(size=columns) / np.sqrt(columns)
    signal = [line, line + a * b, np.sin(2 * a) + np.abs(b), np.sign(a) + b * (c > 0)][
        rng.integers(4)
    ]
    signal = (signal - signal.mean()) / signal.std()
    binary = rng.random() < 0.5
    if binary:
        y = (rng.random(len(X)) < expit(rng.choice([2, 4, 8]) * signal)).astype(int)
    else:
        y = signal + rng.choice([0.2, 0.5, 1.0]) * rng.normal(size=len(X))
    cuts = np.cumsum(sizes)[:-1]
    return list(zip(np.split(X, cuts), np.split(y, cuts), strict=True)), binary


def boost(parts, binary, rng):
    settings = {
        "objective": "binary" if binary else "l2",
        "learning_rate": rng.choice([0.01, 0.03, 0.1, 0.3]),
        "num_leaves": rng.choice([2, 4, 16]),
        "min_data_in_leaf": rng.choice([3, 15]),
        "bagging_fraction": rng.choice([0.5, 1.0]),
        "bagging_freq": 1,
        "num_threads": 1,
        "verbosity": -1,
    }
    sets, record = [lightgbm.Dataset(*part) for part in parts], {}
    lightgbm.train(settings, sets[0], STEPS, sets, callbacks=[lightgbm.record_evaluation(record)])
    return np.array([next(iter(metrics.values())) for metrics in record.values()])


def train_network(parts, binary, rng):
    """Slow and fast learners, noisy ones, and sigmoid networks that start on a plateau."""
    network = (MLPClassifier if binary else MLPRegressor)(
        hidden_layer_sizes=[(8,), (32,), (24, 24)][rng.integers(3)],
        activation=rng.choice(["relu", "relu", "tanh", "logistic"]),
        learning_rate_init=rng.choice([3e-4, 1e-3, 3e-3, 1e-2, 3e-2]),
        batch_size=len(parts[0][1]) // rng.choice([3, 8]),
        alpha=rng.choice([1e-4, 0.1]),
        random_state=np.random.RandomState(rng.integers(2**31)),
    )

    def loss(X, y):
        if not binary:
            return np.mean((network.predict(X) - y) ** 2)
        return -np.log(network.predict_proba(X)[np.arange(len(y)), y].clip(1e-12)).mean()

    losses = []
    for _ in range(STEPS):
        network.partial_fit(*parts[0], **({"classes": [0, 1]} if binary else {}))
        losses.append([loss(*part) for part in parts])
    return np.array(losses).T


@cache.cache
def simulate(seed):
    """The training, validation and true loss of one run, at each step."""
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):
        return (boost if seed % 2 else train_network)(*draw_world(rng), rng)


def with_patience(valid, patience):
    """The step that is kept, and the number of steps spent."""
    best = 0
    for step, value in enumerate(valid):
        if value < valid[best]:
            best = step
        if step - best >= patience:
            break
    return best, step + 1


def with_monitor(valid, effort):
    monitor = goodfit.Monitor(effort=effort)
    spent = next((step + 1 for step, value in enumerate(valid) if monitor.update(value)), STEPS)
    return monitor.best_step, spent


def replay(runs, rule, setting):
    """For each run: the steps spent, and how far the kept step's true loss is above the lowest."""
    kept, spent = np.array([rule(valid, setting) for _, valid, _ in runs]).T
    truth = runs[:, 2]
    return spent, np.log(truth[np.arange(len(runs)), kept] / truth.min(axis=1))


def effort_within(runs, steps):
    """The greatest effort at which Monitor spends no more than `steps` on average."""
    low, high = 0.1, 4.0
    for _ in range(8):
        middle = (low * high) ** 0.5
        fits = replay(runs, with_monitor, middle)[0].mean() <= steps
        low, high = (middle, high) if fits else (low, middle)
    return low


def compare_stopping(runs):
    default = replay(runs, with_monitor, 1.0)
    equal = next(
        p for p in range(1, STEPS) if replay(runs, with_patience, p)[0].mean() >= default[0].mean()
    )
    print(
        "| Patience | Steps | Excess loss | Monitor's effort | Steps | Excess loss | Difference |"
    )
    print("|---|---|---|---|---|---|---|")
    for patience, effort in [(5, None), (10, None), (20, None), (equal, 1.0)]:
        steps, excess = replay(runs, with_patience, patience)
        effort = effort or effort_within(runs, steps.mean())
        our_steps, our_excess = replay(runs, with_monitor, effort)
        change = our_excess - excess
        margin = 1.96 * change.std() / np.sqrt(len(runs))
        print(
            f"| {patience} | {steps.mean():.1f} | {excess.mean():.1%} | {effort:.2f} "
            f"| {our_steps.mean():.1f} | {our_excess.mean():.1%} "
            f"| {change.mean():+.1%} ± {margin:.1%} |"
        )


def true_verdict(truth, length):
    """The verdict on a run's first `length` steps, or None where the truth is borderline."""
    end, best, best_later = truth[length - 1], truth[:length].min(), truth[: 3 * length].min()
    if end >= 1.1 * best:
        return "overfit"
    if end <= 1.01 * best and best_later <= 0.9 * end:
        return "underfit"
    return "good" if end <= 1.02 * best_later else None


def score_verdicts(runs):
    said, unmoved = defaultdict(Counter), 0
    for (train, valid, truth), length in product(runs, (10, 25, 50, 100)):
        if verdict := true_verdict(truth, length):
            report = goodfit.diagnose_log({"loss": train[:length], "val_loss": valid[:length]})
            said[verdict][report.verdict] += 1
            first, least = train[0], train[:length].min()
            unmoved += verdict == "good" and report.verdict == "underfit" and least > 0.97 * first
    print("\n| Truth |", " | ".join(f"Said {each}" for each in goodfit.Verdict), "| Right |")
    print("|---" * (len(goodfit.Verdict) + 2) + "|")
    for verdict, counts in sorted(said.items()):
        cells = " | ".join(str(counts[each]) for each in goodfit.Verdict)
        print(f"| {verdict} | {cells} | {counts[verdict] / counts.total():.0%} |")
    right, total = sum(said[each][each] for each in said), sum(c.total() for c in said.values())
    print(f"\nRight on {right} of {total} logs ({right / total:.1%}).")
    print(f"Of the good logs called underfit, {unmoved} had lowered their training loss under 3%.")


def score_intervals(runs):
    """How often the interval holds what the validation loss gains in three times the steps."""
    held, widths = [], []
    for (train, valid, _), length in product(runs, (10, 25, 50, 100)):
        report = goodfit.diagnose_log({"loss": train[:length], "val_loss": valid[:length]})
        if report.reading.gain_interval:
            low, high = report.reading.gain_interval
            held.append(low <= valid[:length].min() - valid[: 3 * length].min() <= high)
            widths.append(high / low if low else np.inf)
    print(
        f"\nThe interval holds the gain on {sum(held)} of {len(held)} logs ({np.mean(held):.1%})."
    )
    print(f"Its upper end is typically {np.median(widths):.0f} times its lower end.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--first-seed", type=int, default=2000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    runs = np.array([simulate(seed) for seed in seeds])
    compare_stopping(runs)
    score_verdicts(runs)
    score_intervals(runs)
