"""Beam's options, checked."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NoReturn

from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions, _BeamArgumentParser

from tsheg.errors import UsageError
from tsheg.pipelines import flink  # noqa: F401 (declares options)

_LOCAL_RUNNERS = ("direct", "fnapi", "switchingdirect", "bundlebaseddirect")


class _Parser(_BeamArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class _Options(PipelineOptions):
    # Beam asks for over a thousand views while it builds the job, and would make a parser for each.
    view_as = lru_cache(PipelineOptions.view_as)


def parse_beam_options(arguments: Sequence[str]) -> tuple[PipelineOptions, list[str]]:
    """The options, and the arguments that belong to none. Beam itself only warns of an unknown option."""
    parser = _Parser(add_help=False, allow_abbrev=False, conflict_handler="resolve")
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    _, others = parser.parse_known_args(arguments)
    for argument in others:
        if argument.startswith("-"):
            raise UsageError(f"neither tsheg nor Beam has the option {argument.partition('=')[0]}")
    return _Options(list(arguments)), others


def runner_name(options: PipelineOptions) -> str:
    """`local`, `flink`, `dataflow`, and so on."""
    name = (options.view_as(StandardOptions).runner or "direct").rpartition(".")[2].lower().removesuffix("runner")
    return "local" if name in _LOCAL_RUNNERS else name
