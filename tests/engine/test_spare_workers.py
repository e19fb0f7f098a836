import threading

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import goodfit
from goodfit.core.validate import study_data
from goodfit.engine import memory
from goodfit.engine.errand import Errand
from goodfit.engine.workers import Workers

X, y = make_friedman1(150, 5, noise=1, random_state=0)
DATA = study_data(Ridge(), X, y, None, None, None)[0]


def on_workers(count, monkeypatch, model, target):
    """The report, and how many times it waited for the workers. They take turns here."""
    waits = []

    def share_out(workers, waiting):
        waits.append(len(waiting))
        return [(number, work.run(workers.data)) for number, work in reversed(waiting.items())]

    monkeypatch.setattr(Workers, "_share_out", share_out)
    monkeypatch.setattr(Workers, "_seconds_alone", np.inf)
    return goodfit.diagnose(model, X, target, cv=5, n_jobs=count).to_dict(), len(waits)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (GradientBoostingRegressor(n_estimators=10), y),
        (LGBMClassifier(n_estimators=20), y > 14),
        (make_pipeline(StandardScaler(), KNeighborsRegressor(1)), y),
    ],
)
def test_spare_workers_shorten_the_wait_and_change_no_figure(model, target, monkeypatch):
    alone, _ = on_workers(1, monkeypatch, model, target)
    few, waits_of_few = on_workers(2, monkeypatch, model, target)
    many, waits_of_many = on_workers(500, monkeypatch, model, target)
    assert alone == few == many
    assert waits_of_many < waits_of_few or not hasattr(model, "n_estimators")


def test_an_errand_that_cannot_come_back_is_done_here():
    errand = Errand(lambda data: (threading.Lock(), len(data)))
    errand.packed = errand.run(DATA)
    assert errand.value(DATA)[1] == 150


def test_the_default_workers_fit_the_memory(monkeypatch):
    free = memory.psutil.virtual_memory()._replace(available=3.5 * memory.WORKER_BYTES)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: free)
    monkeypatch.setattr("goodfit.engine.workers.effective_n_jobs", lambda n: 64 if n < 0 else n)
    assert Workers(DATA, -1).count == 3
    assert Workers(DATA, 8).count == 8
