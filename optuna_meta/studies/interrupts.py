"""Ctrl-C that waits for the end of a database call, where it could leave SQLite locked."""

import _thread
import signal
import threading
import time
import traceback
from types import FrameType
from typing import Self

_DELICATE = ("optuna.storages", "sqlalchemy")
_RETRY_SECONDS = 0.2
_MOST_DELAYS = 25


class Interrupts:
    """A context in which Ctrl-C is put off, for a few seconds at most, while it would do harm."""

    def __init__(self) -> None:
        self._signals = 0
        self._is_over = False
        self._is_in_charge = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )

    def __enter__(self) -> Self:
        if self._is_in_charge:
            signal.signal(signal.SIGINT, self._handle)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._is_over = True
        if self._is_in_charge:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if kind is None:
            self.check()

    def check(self) -> None:
        """Raise a Ctrl-C that was put off, or that a finaliser swallowed."""
        if self._signals:
            self._is_over = True
            raise KeyboardInterrupt

    def _handle(self, _: int, frame: FrameType | None) -> None:
        self._signals += 1
        modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
        if self._signals > _MOST_DELAYS or not any(name.startswith(_DELICATE) for name in modules):
            self.check()
        _thread.start_new_thread(self._retry, ())  # `threading` takes locks, unsafe in a handler

    def _retry(self) -> None:
        time.sleep(_RETRY_SECONDS)
        if not self._is_over:
            _thread.interrupt_main()
