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
    **dict.fromkeys(_words("iter iters iteration iterations itr round"), "iteration"),
}
LOSSES = _words("loss losses cost logloss mlogloss nll entropy crossentropy ce bce xent objective")
ERRORS = _words(
    "error err merror mse rmse mae mape smape msle rmsle l1 l2 huber perplexity ppl wer cer bpc "
    "brier deviance nloglik quantile poisson tweedie hinge mphe fid multiclass multirmse"
)
SCORES = _words(
    "accuracy acc accs accuracies top auc auroc aucpr auprc prauc roc f1 fbeta fscore precision "
    "prec pre recall map ap ndcg mrr hit hits iou miou jaccard dice r2 bleu rouge rougel "
    "rougelsum meteor psnr ssim kappa mcc matthews pearson spearman correlation sensitivity "
    "specificity gini reward likelihood"
)
BOOKKEEPING = _words(
    "lr learning momentum decay time times timestamp date runtime elapsed duration dur eta "
    "remaining second seconds sec secs speed throughput samples tokens flos parameters params "
    "norm mem memory gpu batches size scale best std stdv stddev min max patience seed fold "
    "unnamed index num count"
)
# Words that add nothing to a name: "avg_val_loss_epoch" measures "loss".
FILLER = _words("avg average mean total epoch set data metrics metric s agg running")
_WORD = re.compile(r"\b(?:f1|l1|l2|r2)\b|[^\W\d_]+|\d+")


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


def words(name: str) -> list[str]:
    """The words of a name: valLoss, val/loss and Val Loss all give ["val", "loss"]."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", name).casefold().replace("²", "2")
    spaced = re.sub(r"\b(train|valid|val|test|eval)(?=loss|acc)", r"\1 ", spaced)
    return _WORD.findall(spaced)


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
    if split is None and name.startswith("metrics/"):  # Ultralytics' validation scores
        split = "validation"
    rest = [word for word in parts if word not in SPLITS]
    quantity = tuple(dict.fromkeys(word for word in rest if word not in FILLER))
    counts = not parts or rest == ["total"] or "_".join(rest) in CLOCKS
    return MetricName(name, split, quantity, "bookkeeping" if counts else _kind(set(quantity)))


def _kind(present: set[str]) -> MetricKind:
    if present & BOOKKEEPING:
        return "bookkeeping"
    if present & {"neg", "negative"}:  # scikit-learn's negated losses, or a negated likelihood
        return "loss" if present & SCORES else "score" if "neg" in present else "unknown"
    if present & LOSSES or any(word.endswith("loss") for word in present):
        return "loss"
    return "error" if present & ERRORS else "score" if present & SCORES else "unknown"
