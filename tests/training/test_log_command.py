import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from goodfit import InputError
from goodfit.cli.app import app


@pytest.fixture
def log(run, tmp_path):
    path = tmp_path / "run.json"
    path.write_text(
        json.dumps([{"epoch": r["e"], "loss": r["loss"], "val_loss": r["val"]} for r in run])
    )
    return path


def goodfit_log(*arguments):
    return CliRunner().invoke(app, ["log", *map(str, arguments)], catch_exceptions=False)


def test_the_report_names_its_columns_draws_and_owns_its_limits(log):
    said = " ".join(goodfit_log(log).stdout.split())
    for part in ("Held out: val_loss", "Training: loss", "OVERFIT", "best: epoch 8", "not tried"):
        assert part in said


def test_json_html_and_exit_status(log, tmp_path):
    result = goodfit_log(log, "--json", "--report", tmp_path / "r.html", "--fail-on", "overfit")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["best_step"], report["points"]) == (1, 8, 20)
    assert "Overfits after epoch 8" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert goodfit_log(log, "--fail-on", "diverged,overconfident").exit_code == 0


def test_a_report_never_replaces_a_log(log):
    before = log.read_text()
    for path in (log, log.parent):
        with pytest.raises(InputError, match="also an input"):
            goodfit_log(path, "--report", log)
    assert log.read_text() == before


def test_no_heavy_library_is_imported(log):
    code = (
        "import sys, goodfit; from goodfit.cli.app import app; goodfit.Monitor;"
        "app(['log', sys.argv[1]], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, log]).split()
    heavy = b"pandas scipy sklearn matplotlib torch keras lightning transformers xgboost lightgbm"
    assert b"OVERFIT" in loaded
    assert set(heavy.split()).isdisjoint(loaded)
