"""The command as a real process: interrupted, or with nobody reading."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = [Path(sys.executable).with_name("goodfit"), "check", "houses.csv", "--target", "price"]
STALLS = """
import os, pathlib, time
from sklearn.tree import DecisionTreeRegressor
from goodfit.engine.workers import Workers

Workers._seconds_alone = 1e9

class Stalls(DecisionTreeRegressor):
    def fit(self, X, y, **params):
        print("chatter")
        if self.ccp_alpha:
            pathlib.Path("stalled").touch()
            time.sleep(600)
        return super().fit(X, y, **params)

model = Stalls()
"""


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("waited in vain")


def is_gone(group):
    members = subprocess.run(
        ["ps", "-o", "stat=", "-g", str(group)], capture_output=True, text=True
    )
    return all(state.startswith("Z") for state in members.stdout.split())


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_prints_what_is_known_and_leaves_no_process(tmp_path, houses):
    houses.to_csv(tmp_path / "houses.csv", index=False)
    (tmp_path / "slow.py").write_text(STALLS)
    process = subprocess.Popen(
        [*COMMAND, "--model", "slow.py:model", "--json", "--jobs", "2"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(lambda: (tmp_path / "stalled").exists() or process.poll() is not None)
    os.killpg(process.pid, signal.SIGINT)
    out, err = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in err
    assert "incomplete" in [each["kind"] for each in json.loads(out)["findings"]]
    wait_until(lambda: is_gone(process.pid))


def test_a_closed_pipe_gives_no_traceback(tmp_path, houses):
    houses[:30].to_csv(tmp_path / "houses.csv", index=False)
    process = subprocess.Popen(
        [*COMMAND, "--model", "ridge", "--json"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 0
