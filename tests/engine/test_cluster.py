import os
import signal
from pathlib import Path

import joblib
import pytest
from sklearn.datasets import make_regression
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge

import goodfit

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

X, y = make_regression(120, 4, noise=30, random_state=0)


class Fatal(Ridge):
    """Kills the first worker that fits it, and otherwise is plain ridge regression."""

    def __init__(self, alpha=1.0, grave="", home=0):
        super().__init__(alpha)
        self.grave, self.home = grave, home

    def fit(self, X, y):
        if os.getpid() != self.home and not Path(self.grave).exists():
            try:
                Path(self.grave).touch(exist_ok=False)
            except FileExistsError:
                return super().fit(X, y)
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)


def test_a_cluster_gives_the_local_result_even_if_a_worker_dies(tmp_path, monkeypatch):
    model = Fatal(500.0, str(tmp_path / "grave"), os.getpid())
    local = goodfit.diagnose(model, X, y, cv=4, n_jobs=1)
    sent, scatter = [], distributed.Client.scatter
    monkeypatch.setattr(
        distributed.Client, "scatter", lambda *args, **kw: sent.append(args) or scatter(*args, **kw)
    )
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        remote = goodfit.diagnose(model, X, y, cv=4)
        assert len(sent) <= 2  # again only if its last copy died
        # Fitted here on all the rows, a model that uses joblib must not send them out again.
        with distributed.get_task_stream() as stream:
            goodfit.diagnose(VotingRegressor([("ridge", Ridge())]), X, y, cv=2, rivals=False)
        assert {dask.utils.key_split(task["key"]) for task in stream.data} == {"run"}
    assert (tmp_path / "grave").exists()
    assert remote.to_dict() == local.to_dict()
