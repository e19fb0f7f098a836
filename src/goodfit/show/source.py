"""Python source that rebuilds an estimator. Users' text only ever appears through `repr`."""

import inspect
import keyword
import math
import sys
from collections.abc import Mapping, Sequence
from textwrap import indent
from typing import Any

import numpy as np

from goodfit.core.settings import Setting, within

WIDTH = 72


def set_params_call(name: str, setting: Setting) -> str:
    writer = _Writer({})
    return writer.after_imports(writer.set_params(name, setting))


def assignment(model: Any, setting: Setting, known: Mapping[int, str]) -> str:
    """Code that leaves `model`, with `setting` applied, in the variable of that name.

    `known` maps the `id` of each object that the reader already has to an expression for it.
    """
    if known.get(id(model)) == "model":
        return set_params_call("model", setting)
    writer = _Writer(known)
    return writer.after_imports(f"model = {writer.estimator(model, setting)}")


class _Writer:
    def __init__(self, known: Mapping[int, str]) -> None:
        self.known = known
        self.imports: dict[str, set[str]] = {}

    def after_imports(self, statement: str) -> str:
        lines = [
            f"from {module} import {', '.join(sorted(names))}\n"
            for module, names in sorted(self.imports.items())
        ]
        return "".join(lines) + ("\n" if lines else "") + statement

    def estimator(self, model: Any, setting: Setting) -> str:
        if name := self.known.get(id(model)):
            if not setting:
                return name
            return self.set_params(f"{self._imported('sklearn.base', 'clone')}({name})", setting)
        if _is_made_pipeline(model):
            steps = [
                self.value(setting.get(name, step), within(f"{name}__", setting))
                for name, step in model.steps
            ]
            return _call(self._imported("sklearn.pipeline", "make_pipeline"), steps)
        params = model.get_params(deep=False)
        # Boosters take more parameters than they list.
        params |= {name: None for name in setting if "__" not in name and name not in params}
        for name, _ in params.get("steps") or params.get("estimators") or ():
            params.pop(name, None)
        code = self.instance(type(model), params, setting)
        # scikit-learn has no public way to read back what `set_output` was given.
        if output := getattr(model, "_sklearn_output_config", {}).get("transform"):
            code += f".set_output(transform={output!r})"
        return code

    def instance(self, kind: type, params: Mapping[str, Any], setting: Setting) -> str:
        defaults = inspect.signature(kind).parameters
        arguments = []
        for name, own in params.items():
            value = setting.get(name, own)
            if name in ("estimators", "steps") and isinstance(value, list):
                pairs = [
                    (
                        self.value(key),
                        self.value(setting.get(key, each), within(f"{key}__", setting)),
                    )
                    for key, each in value
                ]
                arguments.append(_call(f"{name}=", [_call("", pair) for pair in pairs], "[]"))
            elif repr(value) != repr(defaults[name].default if name in defaults else None):
                arguments.append(_argument(name, self.value(value, within(f"{name}__", setting))))
        return _call(self._named(kind), arguments)

    def set_params(self, name: str, setting: Setting) -> str:
        arguments = [_argument(key, self.value(value)) for key, value in setting.items()]
        return _call(f"{name}.set_params", arguments)

    def value(self, value: Any, setting: Setting | None = None) -> str:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return self._named(value)
        if hasattr(value, "get_params"):
            return self.estimator(value, setting or {})
        if isinstance(value, list):
            return _call("", [self.value(each) for each in value], "[]")
        if isinstance(value, tuple) and len(value) > 1:
            return _call("", [self.value(each) for each in value])
        if isinstance(value, dict):
            items = [f"{self.value(key)}: {self.value(each)}" for key, each in value.items()]
            return _call("", items, "{}")
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if params := _kept_arguments(value):
            return self.instance(type(value), params, {})
        return repr(value)

    def _named(self, thing: Any) -> str:
        """By the shortest module that offers it."""
        name, parts = str(thing.__name__), (getattr(thing, "__module__", "") or "numpy").split(".")
        modules = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
        for module in modules:
            if getattr(sys.modules.get(module), name, None) is thing:
                return self._imported(module, name)
        return name

    def _imported(self, module: str, name: str) -> str:
        if module != "__main__":
            self.imports.setdefault(module, set()).add(name)
        return name


def _is_made_pipeline(model: Any) -> bool:
    """Whether `make_pipeline` would give it, with the same names for a search to refer to."""
    return type(model).__module__ == "sklearn.pipeline" and all(
        name.partition("-")[0] == type(step).__name__.lower()
        for name, step in getattr(model, "steps", [("", model)])
    )


def _kept_arguments(value: Any) -> dict[str, Any]:
    """What a helper such as a splitter was made with, if it keeps all that under the same names."""
    if not inspect.isfunction(type(value).__init__):
        return {}
    names = inspect.signature(type(value)).parameters
    if not all(hasattr(value, name) for name in names):
        return {}
    return {name: getattr(value, name) for name in names}


def _argument(name: str, code: str) -> str:
    plain = name.isidentifier() and not keyword.iskeyword(name)
    return f"{name}={code}" if plain else f"**{{{name!r}: {code}}}"


def _call(name: str, arguments: Sequence[str], brackets: str = "()") -> str:
    inside = ", ".join(arguments)
    if len(name) + len(inside) > WIDTH or "\n" in inside:
        inside = "\n" + indent("".join(f"{argument},\n" for argument in arguments), "    ")
    return f"{name}{brackets[0]}{inside}{brackets[1]}"
