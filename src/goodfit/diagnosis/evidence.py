"""Adds the pictures that need only held-out predictions to those of the fit."""

from dataclasses import replace
from typing import Any

from goodfit.analysis.results import Results
from goodfit.diagnosis.class_pictures import class_pictures
from goodfit.diagnosis.gains import Gains
from goodfit.diagnosis.search_pictures import rival_picture, shapes_picture
from goodfit.diagnosis.summary import Pictures
from goodfit.diagnosis.verdict import Judgement
from goodfit.search.candidate import Candidate


def with_evidence(
    pictures: Pictures,
    results: Results[Candidate],
    gains: Gains,
    judgement: Judgement,
    fitted: Any,
) -> Pictures:
    """`fitted` is the model that the report is about."""
    return replace(
        pictures,
        of_classes=[*class_pictures(results, gains.about, fitted, judgement.winner)],
        of_shapes=[*shapes_picture(gains, judgement.fix)],
        of_rival=[*rival_picture(results, gains, judgement.single)],
    )
