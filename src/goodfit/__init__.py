"""Is my model overfitting or underfitting, and what should I do about it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goodfit.core.clip import Clip as Clip
    from goodfit.core.columns import LeaveOut as LeaveOut
    from goodfit.core.encoding import TableEncoder as TableEncoder
    from goodfit.core.errors import InputError as InputError
    from goodfit.core.estimate import Estimate as Estimate
    from goodfit.core.finding import Finding as Finding
    from goodfit.core.kernel_features import KernelFeatures as KernelFeatures
    from goodfit.core.log_target import LogTarget as LogTarget
    from goodfit.core.splines import Splines as Splines
    from goodfit.core.verdict import Verdict as Verdict
    from goodfit.diagnosis.fitted.run import diagnose_fitted as diagnose_fitted
    from goodfit.diagnosis.fitted.run import diagnose_predictions as diagnose_predictions
    from goodfit.diagnosis.report import Diagnosis as Diagnosis
    from goodfit.diagnosis.run import diagnose as diagnose
    from goodfit.families.adjusted import Adjusted as Adjusted
    from goodfit.families.polynomial_regression import PolynomialRegression as PolynomialRegression
    from goodfit.studies.bias_variance.run import bias_variance as bias_variance
    from goodfit.studies.capacity.run import capacity as capacity
    from goodfit.studies.curves import learning_curve as learning_curve
    from goodfit.studies.curves import validation_curve as validation_curve
    from goodfit.studies.forecast.run import forecast as forecast
    from goodfit.studies.search import GridSearchCV as GridSearchCV
    from goodfit.studies.sweep.run import sweep as sweep
    from goodfit.tables.read import read_table as read_table
    from goodfit.tables.store import load_model as load_model
    from goodfit.training.diagnose import diagnose_log as diagnose_log
    from goodfit.training.monitor import Monitor as Monitor

# Names load on first use, so that reading a log never pays for scikit-learn.
_HOMES = {
    "Adjusted": "families.adjusted",
    "Clip": "core.clip",
    "Diagnosis": "diagnosis.report",
    "Estimate": "core.estimate",
    "Finding": "core.finding",
    "GridSearchCV": "studies.search",
    "InputError": "core.errors",
    "KernelFeatures": "core.kernel_features",
    "LeaveOut": "core.columns",
    "LogTarget": "core.log_target",
    "Monitor": "training.monitor",
    "PolynomialRegression": "families.polynomial_regression",
    "Splines": "core.splines",
    "TableEncoder": "core.encoding",
    "Verdict": "core.verdict",
    "bias_variance": "studies.bias_variance.run",
    "capacity": "studies.capacity.run",
    "diagnose": "diagnosis.run",
    "diagnose_fitted": "diagnosis.fitted.run",
    "diagnose_log": "training.diagnose",
    "diagnose_predictions": "diagnosis.fitted.run",
    "forecast": "studies.forecast.run",
    "learning_curve": "studies.curves",
    "load_model": "tables.store",
    "read_table": "tables.read",
    "sweep": "studies.sweep.run",
    "validation_curve": "studies.curves",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("nets", "testing"):
        return import_module(f"goodfit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'goodfit' has no attribute {name!r}")
    return getattr(import_module(f"goodfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
