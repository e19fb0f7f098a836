"""What the name of a column says: whose rows it measures, what, and which way is better."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

SplitName = Literal["train", "validation", "test"]
MetricKind = Literal["loss", "error", "score", "unknown", "bookkeeping"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPLITS: dict[str, SplitName] = {
    **dict.fromkeys(_words("train training trn tr learn"), "train"),
    **dict.fromkeys(_words("val valid validation validate validating vld va dev"), "validation"),
    **dict.fromkeys(_words("eval evaluation evaluating holdout heldout oob cv"), "validation"),
    **dict.fromkeys(_words("test testing tst te"), "test"),
}
CLOCKS = {
    **dict.fromkeys(_words("epoch epochs ep epoch_num epoch_number current_epoch"), "epoch"),
    **dict.fromkeys(_words("step steps global_step trainer_global_step num_updates"), "step"),
    **dict.fromkeys(_words("current_step current_steps global_steps"), "step"),
    **dict.fromkeys(_words("iter iters iteration iterations itr round"), "iteration"),
}
LOSSES = _words("loss losses cost logloss mlogloss nll entropy crossentropy ce bce xent objective")
ERRORS = _words(
    "error errors err merror mse rmse mae mape smape msle rmsle rmspe l1 l2 lq huber logcosh "
    "perplexity ppl wer cer ter bpc brier deviance nloglik quantile expectile poisson tweedie "
    "hinge mphe fid lpips distance divergence hamming edit"
)
SCORES = _words(
    "accuracy acc accs accuracies aacc macc top auc auroc aucpr auprc prauc roc f1 fbeta fscore "
    "precision prec pre recall map ap dcg ndcg pfound mrr hit hits iou miou jaccard dice mdice r2 "
    "explained bleu chrf rouge rougel rougelsum meteor psnr ssim snr similarity match kappa wkappa "
    "mcc matthews pearson spearman correlation corr sensitivity specificity gini reward likelihood "
    "sacrebleu bertscore"
)
BOOKKEEPING = _words(
    "lr learning momentum decay time times timestamp date runtime elapsed duration dur eta "
    "remaining second seconds sec secs speed throughput tokens flos parameters params norm mem "
    "memory gpu batches size scale best std stdv stddev min max patience seed fold unnamed count"
)
# Bookkeeping unless the name has a metric too: "eval_samples", but "f1_samples".
COUNTS = _words("samples num percentage")
# Words that add nothing to a name: "avg_val_loss_epoch" measures "loss".
FILLER = _words("avg average mean total epoch set data metrics metric s agg running vs and")
# Words that say how a metric is computed. Any other may name one class or one part.
VARIANTS = _words(
    "overall all macro micro weighted balanced binary multiclass multilabel categorical sparse "
    "score rate root squared absolute exact word char coco bbox segm"
)
# One can be raised at the cost of another, so none of them measures a model alone.
ONE_SIDED = _words("precision prec recall sensitivity specificity")
# Phrases whose separate words would mislead.
_PHRASES = {
    "multi class": "multiclass", "multi scale": "", "scale invariant": "", "soft max": "softmax",
    "max error": "error", "average precision": "ap", "io u": "iou", "log cosh": "logcosh",
    "signal noise ratio": "snr", "f beta": "fbeta", "p found": "pfound", "one vsall": "",
    "texture similarity": "distance",
}  # fmt: skip
_PHRASE = re.compile(rf"\b({'|'.join(_PHRASES)})\b")
_WORD = re.compile(r"\b(?:f1|l1|l2|r2|d2)\b|[^\W\d_]+|\d+")
_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z]{3})|_")
# Scores that Ultralytics and MMEngine compute on validation rows without saying so.
_HELD_OUT_PREFIXES = ("metrics/", "accuracy/top", "acc/top", "coco/", "pascal_voc/")


@dataclass(frozen=True)
class MetricName:
    """`quantity` is the name without its split, so a training and a validation curve share it."""

    name: str
    split: SplitName | None
    quantity: tuple[str, ...]
    kind: MetricKind

    @property
    def held_out(self) -> bool:
        return self.split in ("validation", "test")

    @property
    def known(self) -> bool:
        return self.kind in ("loss", "error", "score")

    @property
    def higher_is_better(self) -> bool | None:
        return self.kind == "score" if self.known else None

    @property
    def qualifiers(self) -> set[str]:
        """The words that may name an evaluation set, a class or a part of the metric."""
        first_guess = {"1"} if "top" in self.quantity else set()
        return set(self.quantity) - LOSSES - ERRORS - SCORES - VARIANTS - first_guess

    @property
    def narrowness(self) -> tuple[int, bool]:
        """Lower for an overall metric than for that of one class, or for recall alone."""
        return len(self.qualifiers), not ONE_SIDED.isdisjoint(self.quantity)


def words(name: str) -> list[str]:
    """The words of a name: valLoss, val/loss and Val Loss all give ["val", "loss"]."""
    spaced = _BOUNDARY.sub(" ", name).casefold().replace("²", "2")
    spaced = re.sub(r"\b(train|valid|val|test|eval)(?=loss|acc)", r"\1 ", spaced)
    return _WORD.findall(_PHRASE.sub(lambda found: _PHRASES[found[0]], spaced))


@lru_cache(maxsize=4096)
def counter_unit(name: str) -> str | None:
    """The unit that a column counts ("epoch", "step" or "iteration"), if it is a counter."""
    return CLOCKS.get("_".join(word for word in words(name) if SPLITS.get(word) != "train"))


@lru_cache(maxsize=4096)
def metric(name: str) -> MetricName:
    parts = words(name)
    splits = [SPLITS[word] for word in parts if word in SPLITS]
    # The last word decides: "cv_agg's train auc" is measured on training rows.
    split = splits[-1] if splits else None
    if split is None and name.startswith(_HELD_OUT_PREFIXES):
        split = "validation"
    rest = [word for word in parts if word not in SPLITS]
    quantity = tuple(dict.fromkeys(word for word in rest if word not in FILLER))
    counts = not parts or rest == ["total"] or "_".join(rest) in CLOCKS
    kind = "bookkeeping" if counts else _kind(set(quantity))
    if re.search(r"[a-z].*ERR$", name.partition(":top")[0]):  # or CatBoost's ranking score
        kind = "unknown"
    return MetricName(name, split, quantity, kind)


@lru_cache(maxsize=4096)
def is_learning_rate(name: str) -> bool:
    present = set(metric(name).quantity)
    named = "lr" in present or {"learning", "rate"} <= present
    return named and not present & (LOSSES | SCORES | BOOKKEEPING - {"lr", "learning"})


def _kind(present: set[str]) -> MetricKind:
    if present & BOOKKEEPING:
        return "bookkeeping"
    if {"d2", "score"} <= present:  # the share of a loss that is explained
        return "score"
    is_loss = present & LOSSES or any(word.endswith("loss") for word in present)
    if "neg" in present and (is_loss or present & ERRORS or "negative" in present):
        return "score"  # scikit-learn's negated losses
    if present & {"neg", "negative"}:
        return "loss" if "likelihood" in present else "unknown"
    if is_loss:
        return "loss"
    if present & (ERRORS | SCORES):
        return "error" if present & ERRORS else "score"
    if present - {"use", "weights", "true", "false"} == {"multiclass"}:
        return "loss"  # CatBoost's name for the log loss
    return "bookkeeping" if present & COUNTS or present == {"index"} else "unknown"
