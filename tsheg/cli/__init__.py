"""The command line. Commands import their libraries when they run, so that `--help` answers at once."""

import gc
import os
import signal
import sys
import traceback
from typing import Annotated

import typer

import tsheg
from tsheg.cli import corpus, evaluate, text, tokenize, train
from tsheg.errors import TshegError, UsageError
from tsheg.formats.urls import redact
from tsheg.process import is_debugging, keep_interrupts, set_up_logging, tune_process

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_FOR_BEAM = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
app.command(context_settings=_FOR_BEAM)(corpus.build)
app.command(context_settings=_FOR_BEAM)(corpus.mine)
app.command(context_settings=_FOR_BEAM)(tokenize.tokenize)
app.command()(corpus.export)
app.command()(text.split)
app.command()(text.words)
app.command()(text.roles)
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Turn a crawl of Tibetan news into a pretraining corpus. Set TSHEG_DEBUG=1 for Beam's log and tracebacks."""
    if version or not context.invoked_subcommand:
        print(tsheg.__version__ if version else context.get_help())
        raise typer.Exit


def main() -> None:
    set_up_logging()
    tune_process()
    interrupted = keep_interrupts()
    try:
        status = app(prog_name="tsheg", standalone_mode=False) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        if interrupted.is_set():
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        status = 130 if interrupted.is_set() else _report(error)
    if status == 130:
        print("tsheg: interrupted", file=sys.stderr)
        status = 1
    # Spares the exit a second of collecting what the system frees anyway. torch would report it as leaks.
    if "torch" not in sys.modules:
        gc.freeze()
    sys.exit(status)


def _report(error: Exception) -> int:
    if is_debugging():
        print(redact(traceback.format_exc()), file=sys.stderr)
    message, status = _explain(error)
    print("tsheg: error:", " ".join(redact(message).split()), file=sys.stderr)
    return status


def _explain(error: Exception) -> tuple[str, int]:
    if hasattr(error, "format_message"):
        return error.format_message(), 2
    if isinstance(error, TshegError | OSError):
        return str(error), 2 if isinstance(error, UsageError) else 1
    return f"{type(error).__name__}: {error} (TSHEG_DEBUG=1 shows where)", 1
