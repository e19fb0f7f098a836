"""Process-wide settings that fits need, safe to enter from several threads at once."""

import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

from joblib import parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController


class _Shared:
    """A context that the first thread in enters and the last one out leaves."""

    def __init__(self, context: Callable[[], AbstractContextManager[Any]]) -> None:
        self.context = context
        self.lock = threading.Lock()
        self.users = 0
        self.stack = ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.stack.enter_context(self.context())
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.stack.close()


_captured = threading.local()


@contextmanager
def _diverted_warnings() -> Iterator[None]:
    show = warnings.showwarning

    def divert(message: Any, category: type[Warning], *rest: Any) -> None:
        if (caught := getattr(_captured, "caught", None)) is None:
            show(message, category, *rest)
        else:
            caught.setdefault(category, str(message))

    with warnings.catch_warnings(action="always"):
        warnings.showwarning = divert  # type: ignore[assignment]
        yield


@contextmanager
def _noted_interrupts() -> Iterator[list[KeyboardInterrupt]]:
    """Some networks swallow Ctrl-C and pass for fitted, so it is noted on its way to them."""
    handle, noted = signal.getsignal(signal.SIGINT), list[KeyboardInterrupt]()
    if not callable(handle) or threading.current_thread() is not threading.main_thread():
        yield noted
        return

    def note(*details: Any) -> None:
        try:
            handle(*details)
        except KeyboardInterrupt as interrupt:
            noted.append(interrupt)
            raise

    signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, handle)


@lru_cache(maxsize=1)
def _pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import can add one."""
    return ThreadpoolController()


_DIVERSION = _Shared(_diverted_warnings)
_ONE_BLAS_THREAD = _Shared(lambda: _pools(len(sys.modules)).limit(limits=1, user_api="blas"))


@contextmanager
def captured_warnings() -> Iterator[dict[type[Warning], str]]:
    """Swallow this thread's warnings, which would come once per fit; yield each kind's first."""
    outer, _captured.caught = getattr(_captured, "caught", None), {}
    try:
        watch = _noted_interrupts() if outer is None else nullcontext(_captured.interrupts)
        with _DIVERSION, watch as _captured.interrupts:
            yield _captured.caught
        if _captured.interrupts:
            raise _captured.interrupts[0]
    finally:
        _captured.caught = outer


@contextmanager
def one_thread() -> Iterator[None]:
    """Workers never oversubscribe the cores, and sums round alike for any number of them."""
    # Nor may a model's own use of joblib reach a cluster, which would get the rows once more.
    with (
        parallel_config(backend="threading", n_jobs=1) if active_client() else nullcontext(),
        _ONE_BLAS_THREAD,
        _pools(len(sys.modules)).limit(limits=1, user_api="openmp"),
    ):
        yield


def active_client() -> Any:
    """The Dask client under `joblib.parallel_config(backend="dask")`; otherwise None."""
    return getattr(get_active_backend()[0], "client", None)
