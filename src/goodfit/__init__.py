"""Is my model overfitting or underfitting, and what should I do about it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goodfit.core.errors import InputError
    from goodfit.core.estimate import Estimate
    from goodfit.core.finding import Finding
    from goodfit.core.verdict import Verdict

# Names load on first use, so that reading a log never pays for scikit-learn.
_HOMES = {
    "Estimate": "core.estimate",
    "Finding": "core.finding",
    "GridSearchCV": "studies.search",
    "InputError": "core.errors",
    "Monitor": "training.monitor",
    "PolynomialRegression": "families.polynomial_regression",
    "Splines": "core.splines",
    "TableEncoder": "core.encoding",
    "Verdict": "core.verdict",
    "bias_variance": "studies.decomposition",
    "capacity": "studies.flexibility",
    "diagnose": "diagnosis.run",
    "diagnose_log": "training.diagnose",
    "forecast": "studies.more_data",
    "learning_curve": "studies.curves",
    "load_model": "tables.store",
    "read_table": "tables.read",
    "sweep": "studies.tuning",
    "validation_curve": "studies.curves",
}

__all__ = ["Estimate", "Finding", "InputError", "Verdict"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'goodfit' has no attribute {name!r}")
    return getattr(import_module(f"goodfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
