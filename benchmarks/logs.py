"""How fast `goodfit log` starts, and its time and memory on logs of a million lines.

python benchmarks/logs.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

GOODFIT = [sys.executable, "-c", "from goodfit.cli.app import main; main()", "log"]
FORMATS = {
    "CSV": (
        "step,loss,accuracy,val_loss,val_accuracy\n",
        "{step},{loss:.8f},0.91234567,{val:.8f},0.81234567\n",
    ),
    "JSON Lines": ("", '{{"step": {step}, "loss": {loss}, "val_loss": {val}, "lr": 0.001}}\n'),
    "XGBoost console": ("", "[{step}]\ttrain-rmse:{loss:.5f}\tvalid-rmse:{val:.5f}\n"),
    "Keras console": (
        "",
        "Epoch {step}/500000\n\x1b[1m29/29\x1b[0m \x1b[32m" + "━" * 20 + "\x1b[0m 0s 4ms/step"
        " - loss: {loss:.4f} - val_loss: {val:.4f}\n",
    ),
}


def write_log(path, header, record, lines):
    steps = lines // record.count("\n")
    progress = np.linspace(0, 1, steps)
    losses = 0.1 + np.exp(-8 * progress) + np.random.default_rng(0).normal(0, 0.01, steps)
    with path.open("w", encoding="utf-8") as file:
        file.write(header)
        for step, (loss, val) in enumerate(zip(losses, losses + progress / 3, strict=True)):
            file.write(record.format(step=step, loss=loss, val=val))


def measure(command):
    """The seconds and peak megabytes of one command."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def start_up(path):
    write_log(path, *FORMATS["CSV"], lines=100)
    commands = [*GOODFIT, path], [sys.executable, "-c", "import sklearn"]
    ours, peer = np.median([[measure(each)[0] for each in commands] for _ in range(7)], axis=0)
    print("| `goodfit log`, 100 lines | `import sklearn` | Ratio |\n|---|---|---|")
    print(f"| {ours:.2f} s | {peer:.2f} s | {ours / peer:.2f} |\n")


def million_lines(path):
    """The peer only splits each line in Python: the least that a reader could do."""
    split = "import sys\nfor line in open(sys.argv[1], encoding='utf-8'): line.split()"
    print("| A million lines | File | Time | Against splitting each line | Peak memory |")
    print("|---|---|---|---|---|")
    for name, (header, record) in FORMATS.items():
        write_log(path, header, record, lines=1_000_000)
        seconds, megabytes = measure([*GOODFIT, path])
        ratio = seconds / measure([sys.executable, "-c", split, path])[0]
        size = path.stat().st_size / 2**20
        print(f"| {name} | {size:.0f} MB | {seconds:.1f} s | {ratio:.0f}× | {megabytes:.0f} MB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder, "small.csv"))
        million_lines(Path(folder, "large.log"))
