"""Steps in front of a model whose size sets its flexibility. They have axes, but no paths."""

from typing import Any

from sklearn import decomposition, feature_selection, kernel_approximation, random_projection
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.preprocessing import KBinsDiscretizer, SplineTransformer

from goodfit.core.data import Rows
from goodfit.core.splines import Splines
from goodfit.families.base import Axis, Family, is_count
from goodfit.families.kinds.svm import GAMMA
from goodfit.families.round_numbers import counts_up_to

FIXED = (1, 1)  # limits that never let a range be extended


def components(step: Any, rows: Rows) -> list[Any]:
    if isinstance(step.n_components, float):
        return [0.5, 0.8, 0.95, 0.999]  # shares of the variance
    needs_spare = getattr(step, "svd_solver", "arpack") == "arpack"
    most = min(rows.X.shape[1] - needs_spare, len(rows) // 2)
    # On a vast vocabulary, all the components would cost more than everything else together.
    return counts_up_to(
        min(most, max(300, 2 * step.n_components if is_count(step.n_components) else 0))
    )


def columns(step: Any, rows: Rows) -> list[int]:
    return counts_up_to(rows.X.shape[1])


def knots(step: Any, rows: Rows) -> list[int]:
    counts = (2, 3, 5, 8, 12, 20, 40) if isinstance(step.knots, str) else ()
    least = step.degree + 1 if step.extrapolation == "periodic" else 2
    return [count for count in counts if count >= least and count * rows.X.shape[1] <= 1000]


def vocabularies(step: Any, rows: Rows) -> list[int | None]:
    own = step.max_features
    return [] if own is None or step.vocabulary else [max(own // 10, 1), 10 * own, None]


def document_counts(step: Any, rows: Rows) -> list[Any]:
    return [] if step.vocabulary else [1, 3] if is_count(step.min_df) else [0.0]


def ngrams(step: Any, rows: Rows) -> list[tuple[int, int]]:
    if step.analyzer == "word":
        return [(1, 1), (1, 2)]
    return [(2, 3), (2, 5)] if isinstance(step.analyzer, str) else []


def _selection(kind: type, axis: Axis) -> Family:
    return Family("feature selection", (kind,), (axis,))


_NGRAMS = Axis("ngram_range", 1, ngrams)
FAMILIES = (
    Family(
        "projection",
        (
            *(decomposition.PCA, decomposition.IncrementalPCA, decomposition.TruncatedSVD),
            *(decomposition.KernelPCA, decomposition.FastICA, decomposition.FactorAnalysis),
            *(decomposition.NMF, decomposition.LatentDirichletAllocation),
            random_projection.GaussianRandomProjection,
            random_projection.SparseRandomProjection,
        ),
        (Axis("n_components", 1, components, limits=FIXED),),
    ),
    Family(
        "kernel approximation",
        (kernel_approximation.Nystroem, kernel_approximation.RBFSampler),
        (GAMMA, Axis("n_components", 1, lambda _, rows: [30, min(300, len(rows) // 2)])),
        leads=False,
    ),
    _selection(feature_selection.SelectKBest, Axis("k", 1, columns, limits=FIXED)),
    _selection(feature_selection.RFE, Axis("n_features_to_select", 1, columns, limits=FIXED)),
    _selection(feature_selection.SelectFromModel, Axis("max_features", 1, columns, limits=FIXED)),
    _selection(
        feature_selection.SelectPercentile,
        Axis("percentile", 1, lambda *_: (3, 10, 30, 60, 100), limits=(1, 100)),
    ),
    Family(
        "feature selection",
        (feature_selection.SelectFpr, feature_selection.SelectFdr, feature_selection.SelectFwe),
        (Axis("alpha", 1, lambda *_: (0.001, 0.05, 0.3, 1.0), limits=(0, 1)),),
    ),
    Family("splines", (SplineTransformer,), (Axis("n_knots", 1, knots, limits=(2, 100)),)),
    Family(
        "splines",
        (Splines,),
        (Axis("knots", 1, lambda *_: (3, 6, 12), limits=(2, 40)),),
        leads=False,
    ),
    Family(
        "bins",
        (KBinsDiscretizer,),
        (Axis("n_bins", 1, lambda *_: (3, 5, 10, 30), limits=(2, 200)),),
    ),
    Family(
        "vectoriser",
        (CountVectorizer, TfidfVectorizer),
        (Axis("max_features", 1, vocabularies), Axis("min_df", -1, document_counts), _NGRAMS),
        leads=False,
    ),
    Family(
        "vectoriser",
        (HashingVectorizer,),
        (Axis("n_features", 1, lambda step, _: [2**16] * (step.n_features < 2**16)), _NGRAMS),
        leads=False,
    ),
)
