import pytest

from goodfit.checks.run import KINDS as OF_CHECKS
from goodfit.diagnosis.findings import KINDS as OF_DIAGNOSES
from goodfit.show.finding_titles import TITLES, title_of
from goodfit.show.text import shorten, wrapped
from goodfit.show.words import change, number
from goodfit.training.findings import KINDS as OF_LOGS


@pytest.mark.parametrize(
    ("value", "text"),
    [(8.45e-7, "0.000000845"), (0.9996, "1.00"), (3.21e9, "3,210,000,000"), (2e40, "2.00×10^40")],
)
def test_numbers_are_written_out(value, text):
    assert number(value) == text


@pytest.mark.parametrize(("share", "text"), [(-0.41, "-41%"), (1.5, "+150%"), (24, "×25")])
def test_a_large_rise_is_a_factor(share, text):
    assert change(share) == text


def test_labels_wrap_and_lose_only_their_end():
    label = "boosted trees (num_leaves=8) in its place"
    assert wrapped(label, 30, 2) == ["boosted trees (num_leaves=8)", "in its place"]
    assert shorten(label, 20) == "boosted trees..."


def test_every_kind_of_finding_has_a_plain_title():
    assert {*OF_CHECKS, *OF_DIAGNOSES, *OF_LOGS} <= TITLES.keys()
    assert title_of("my_own_check") == "My own check"
