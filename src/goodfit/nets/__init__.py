"""Neural networks on torch. Importing them tells the engine how to train many at once."""

from importlib.util import find_spec

from goodfit.core.errors import InputError


class MissingTorch(InputError, ImportError):
    """A failed import to Python code, and a plain message on the command line."""


if find_spec("torch") is None:
    raise MissingTorch("Networks need an extra: pip install 'goodfit[torch]'")

from goodfit.families.registry import register  # noqa: E402
from goodfit.nets.estimators import NetClassifier, NetRegressor  # noqa: E402
from goodfit.nets.family import FAMILY  # noqa: E402

register(FAMILY)

__all__ = ["NetClassifier", "NetRegressor"]
