"""The ``optuna-meta`` program: every mistake becomes one line and an exit status."""

import sys
import warnings
from pathlib import Path

from optuna_meta.studies.database import explain, redact
from optuna_meta.studies.extras import require
lazy from optuna_meta.studies.cli import app

_INTERRUPTED = 130
_SELF_EXPLAINING = (ValueError, RuntimeError, OSError, ImportError)


def main() -> int:
    sys.path.insert(0, str(Path.cwd()))  # where MODULE:FUNCTION is looked for first
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        require("studies")
        status = app(prog_name="optuna-meta", standalone_mode=False)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except Exception as error:
        is_usage = hasattr(error, "format_message")
        print(f"Error: {redact(_message(error))}", file=sys.stderr)
        return 2 if is_usage else 1
    if status == _INTERRUPTED:
        print("Stopped. Run the same command again to go on.", file=sys.stderr)
    return status or 0


def _message(error: Exception) -> str:
    if hasattr(error, "format_message"):  # the argument parser's
        return " ".join(error.format_message().split())
    return " ".join(str(error).split()) if isinstance(error, _SELF_EXPLAINING) else explain(error)
