import io
import subprocess
import sys

import numpy as np
import pytest
from rich.cells import cell_len

from goodfit.show.page import Chart, Code, Line, Marker, Page, Section, Table
from goodfit.show.progress import progress_bar
from goodfit.show.terminal import print_error, print_page, to_text
from goodfit.show.text import printable


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


def sketched(*marks, **options):
    chart = Chart("title", "step", "loss", marks, in_terminal=True, **options)
    return to_text(Page("", "", summary=[chart])).splitlines()


def test_the_answer_comes_first_and_figures_line_up():
    errors = Table(["", "RMSE", "R²"], [["training", "0.0", "1.00"], ["new rows", "82.1", "-0.14"]])
    remedies = Table(["", "error"], [["深さ=3", "-41%"], ["more rows", "-4%"]])
    sections = [
        Section("What helps", [remedies, Code("fit()")]),
        Section("Unseen", [errors], False),
    ]
    assert to_text(Page("overfit", "It memorises.", "bad", [errors], sections)).splitlines() == [
        "OVERFIT  It memorises.",
        "",
        "             RMSE      R²",
        "  training    0.0    1.00",
        "  new rows   82.1   -0.14",
        "",
        "What helps    error",
        "  深さ=3       -41%",
        "  more rows     -4%",
        "",
        "  fit()",
    ]


@pytest.mark.parametrize("columns", [20, 31, 45, 80, 300])
def test_only_code_passes_the_edge_and_no_figure_is_lost(page, columns, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(columns))
    print_page(page)
    out = capsys.readouterr().out
    prose = [line for line in out.splitlines() if line != "  model.set_params(max_depth=3)"]
    assert len(prose) == len(out.splitlines()) - 1
    assert max(map(cell_len, prose)) <= min(columns, 100)
    assert all(figure in out for figure in ("82.1", "-0.14", "-55%", "-46"))


def test_code_pastes_as_written(capsys):
    source = f"if True:\n    names = {['[bold]:smile:'] * 30}"
    print_page(Page("good", "Fine.", summary=[Code(source)]))
    assert capsys.readouterr().out.endswith(f"\n{source}\n")


def test_colour_only_on_a_terminal(page, monkeypatch, capsys):
    print_page(page)
    assert "\x1b" not in capsys.readouterr().out
    monkeypatch.setattr(sys, "stdout", Terminal())
    print_page(page)
    assert "\x1b[1;31mOVERFIT" in sys.stdout.getvalue()
    assert "\x1b" not in to_text(page)


def test_users_text_stays_text(saying, capsys):
    text = "[/b]:smile:\x1b]0;\x07\r\x9b\u202e\udc80"
    print_page(saying(text))
    print_error(text)
    for stream in capsys.readouterr():
        assert r"[/b]:smile:\x1b]0;\x07\r\x9b\u202e\udc80" in stream
        assert stream.replace("\n", "").isprintable()


def test_ordinary_text_in_any_script_is_untouched():
    text = "größe 年齢 می\u200cخواهم C:\\data"
    assert printable(text) == text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
def test_any_encoding_prints_and_its_code_means_the_same(saying, encoding, monkeypatch):
    out = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", out)
    monkeypatch.setattr(sys, "stderr", out)
    page = saying("'m²年'")
    print_page(page)
    print(to_text(page))
    print_error("年")
    out.seek(0)
    lines = [line.strip() for line in out]
    assert repr("m²年").encode(encoding, "backslashreplace").decode(encoding) in lines


def test_curves_differ_without_colour_and_markers_sit_at_their_place():
    x = [0, 100]
    lines = sketched(
        Line(x, [9, 0], "training", "train"),
        Line(x, [0, 9], "validation", "held_out"),
        Marker(100, "best", "best"),
    )
    top, *_, bottom = (line.split("│")[1] for line in lines if "│" in line)
    assert (top[0], top[-1], bottom[0], bottom[-1]) == ("·", "•", "•", "·")
    assert lines[-3].endswith("─▲")
    assert lines[-2].split() == ["0", "step", "100"]
    assert lines[-1].split() == ["·", "training", "•", "validation", "▲", "best"]


def test_one_spike_in_a_million_points_shows():
    y = np.ones(1_000_000)
    y[[10, 500_001]] = np.inf, 7
    top = sketched(Line(np.arange(len(y)), y, role="train"))[2]
    assert top.split() == ["7.00", "│", "·"]


def test_printing_imports_nothing_heavy():
    code = "import sys, goodfit.show.terminal, goodfit.show.progress; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "pandas", "scipy", "jinja2"}.intersection(loaded)


@pytest.mark.parametrize(("stream", "drawn"), [(Terminal, True), (io.StringIO, False)])
def test_progress_is_drawn_only_on_a_terminal(stream, drawn, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr("goodfit.show.progress.QUIET_SECONDS", 0)
    with progress_bar() as report:
        if report:
            report("[/fits]", 1, 4)
        print("result")
    assert ("[/fits]" in sys.stderr.getvalue()) == bool(sys.stderr.getvalue()) == drawn
    assert capsys.readouterr().out == "result\n"
