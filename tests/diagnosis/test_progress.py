import io
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.show import progress as bars

X, y = load_diabetes(return_X_y=True)


def test_the_error_and_the_leaning_come_before_the_remedies(monkeypatch):
    seen = []
    bar = bars.Progress(lambda: seen.append((bar.stage, bar.share, bar.note)))
    monkeypatch.setattr("goodfit.diagnosis.run.progress_bar", lambda _: nullcontext(bar))
    report = goodfit.diagnose(DecisionTreeRegressor(), X, y, n_jobs=1)
    first = next(note for stage, _, note in seen if stage == "Trying remedies")
    assert first.endswith("on new rows; it leans overfit.")
    assert float(first.split()[3]) == pytest.approx(report.error.value**0.5, rel=0.15)
    shares = [share for _, share, _ in seen]
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1


def test_the_time_left_follows_the_pace_so_far():
    bar = bars.Progress()
    bar.started -= 9.9
    bar("Fitting", 1, 4)
    assert str(bar) == "[#####---------------] Fitting, about 30 s left"


@pytest.mark.parametrize("wanted", [True, False])
def test_a_notebook_gets_one_output_that_is_erased(wanted, monkeypatch):
    shown = []

    def record(how):
        return lambda data, raw: shown.append((how, data["text/plain"]))

    handle = SimpleNamespace(display=record("display"), update=record("update"))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace())
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(DisplayHandle=lambda: handle)
    )
    console = SimpleNamespace(is_jupyter=True, is_interactive=False, file=io.StringIO())
    monkeypatch.setattr(bars, "Console", lambda **_: console)
    monkeypatch.setattr(bars, "QUIET_SECONDS", 0)
    goodfit.diagnose(DecisionTreeRegressor(), X, y, cv=2, rivals=False, progress=wanted)
    assert [how for how, _ in shown].count("display") == wanted
    assert shown[-1:] == [("update", "")] * wanted
