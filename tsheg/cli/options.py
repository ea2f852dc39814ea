"""Options that several commands share."""

from typing import Annotated

import typer

Language = Annotated[str, typer.Option(metavar="CODE", help="The text's language: bo, th, en, de, ro or tr.")]
Device = Annotated[
    str,
    typer.Option(metavar="NAME", help="auto, cpu or cuda. A GPU needs the torch extra; auto takes one if it can."),
]
Model = Annotated[
    str | None, typer.Option(metavar="DIR", help="A folder from `tsheg train`, in place of the shipped model.")
]
Models = Annotated[
    list[str] | None, typer.Option("--model", metavar="DIR", help="A folder from `tsheg train`. May be repeated.")
]
Threshold = Annotated[
    float | None, typer.Option(min=0, max=1, help="The probability from which a candidate ends a sentence.")
]
MaxLength = Annotated[
    int | None,
    typer.Option(min=1, help="Cut a sentence of more characters than this at its likeliest inner candidate."),
]
Gate = Annotated[bool, typer.Option(help="--no-gate sends every candidate to the Bi-LSTM, which is slower.")]
WordList = Annotated[str | None, typer.Option(metavar="FILE", help="Words to keep whole, one a line.")]
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Labelled text; see docs/training.md.")]


def read_word_list(path: str | None) -> tuple[str, ...]:
    from tsheg.formats.lines import text_lines

    return tuple(filter(None, map(str.strip, text_lines(path)))) if path else ()
