"""`build`, `mine` and `export`."""

import sys
import time
from enum import StrEnum
from typing import Annotated, Any

import typer

from tsheg.cli.options import Device, MaxLength, Models, Threshold, WordList, read_word_list
from tsheg.cli.summary import summarise
from tsheg.errors import UsageError
from tsheg.process import import_beam_for


class RecordUnit(StrEnum):
    file = "file"
    block = "block"
    line = "line"


Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders, globs or URLs. Unknown options go to Beam.")
]
Output = Annotated[str, typer.Option("--output", "-o", metavar="DIR", help="A local folder, s3:// or gs://.")]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="The crawl's language.  [default: bo]")]
Workers = Annotated[int | None, typer.Option(min=1, help="Worker processes.  [default: up to one a core]")]
Config = Annotated[str | None, typer.Option(metavar="FILE", help="Settings in TOML; see docs/settings.md.")]
TextField = Annotated[str | None, typer.Option(metavar="PATH", help="The field with the text, such as data.body.")]
TextRecord = Annotated[
    RecordUnit | None,
    typer.Option(help="What a document is in plain text; blank lines part blocks.  [default: judged for each file]"),
]
KeepFields = Annotated[
    list[str] | None,
    typer.Option("--keep-field", metavar="NAME", help="An input field to keep in documents/. May be repeated."),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Text to keep out of the corpus, such as a test set. May be repeated."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace another corpus in the output folder.")]
Segmented = Annotated[bool, typer.Option("--segmented", help="The text has spaces between its words already.")]
KeepDiscarded = Annotated[
    bool, typer.Option("--keep-discarded", help="Write the other candidates, with their filter, to mwes_discarded/.")
]
KeepMwes = Annotated[str | None, typer.Option(metavar="FILE", help="Expressions to always keep, one a line.")]
DropMwes = Annotated[str | None, typer.Option(metavar="FILE", help="Expressions to always drop, one a line.")]


def build(
    inputs: Inputs,
    output: Output,
    language: Language = None,
    workers: Workers = None,
    config: Config = None,
    text_field: TextField = None,
    text_record: TextRecord = None,
    keep_fields: KeepFields = None,
    exclude: Exclude = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
    models: Models = None,
    threshold: Threshold = None,
    max_length: MaxLength = None,
    no_gate: Annotated[bool, typer.Option("--no-gate", help="Send every candidate to the Bi-LSTM.")] = False,
    no_mwes: Annotated[bool, typer.Option("--no-mwes", help="Mine no expressions.")] = False,
    mark_mwes: Annotated[bool, typer.Option("--mark-mwes", help="Add the expressions' spans to sentences/.")] = False,
    roles: Annotated[bool, typer.Option("--roles", help="Label Tibetan semantic roles, in roles/.")] = False,
    keep_discarded: KeepDiscarded = False,
    keep_mwes: KeepMwes = None,
    drop_mwes: DropMwes = None,
    word_list: WordList = None,
    segmented: Segmented = False,
) -> None:
    """Build a corpus from a crawl: clean, deduplicate, split into sentences and mine expressions.

    A built corpus among the inputs grows: its documents keep their ids and splits.
    """
    if no_mwes and mark_mwes:
        raise UsageError("--mark-mwes needs the expressions that --no-mwes leaves out")
    if no_mwes and (keep_mwes or drop_mwes):
        raise UsageError("--keep-mwes and --drop-mwes need the expressions that --no-mwes leaves out")
    overrides = _overrides(language, text_field, text_record, word_list, segmented) | {
        "input.keep_fields": keep_fields or None,
        "exclude.files": exclude or None,
        "sentences.threshold": threshold,
        "sentences.max_length": max_length,
        "sentences.gate": False if no_gate else None,
        "mwes.enabled": False if no_mwes else None,
        "mwes.mark_spans": mark_mwes or None,
        "roles.enabled": roles or None,
    }
    overrides |= _mining_overrides(keep_discarded, keep_mwes, drop_mwes)
    _run("build", inputs, output, config, overrides, models, workers, device, overwrite)


def mine(
    inputs: Inputs,
    output: Output,
    language: Language = None,
    workers: Workers = None,
    config: Config = None,
    text_field: TextField = None,
    text_record: TextRecord = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
    models: Models = None,
    keep_discarded: KeepDiscarded = False,
    keep_mwes: KeepMwes = None,
    drop_mwes: DropMwes = None,
    word_list: WordList = None,
    segmented: Segmented = False,
) -> None:
    """Mine only the expressions, from a built corpus or from a crawl."""
    overrides = _overrides(language, text_field, text_record, word_list, segmented)
    overrides |= {"mwes.enabled": True, "mwes.mark_spans": False, "roles.enabled": False}
    overrides |= _mining_overrides(keep_discarded, keep_mwes, drop_mwes)
    _run("mine", inputs, output, config, overrides, models, workers, device, overwrite)


def _overrides(
    language: str | None,
    text_field: str | None,
    text_record: RecordUnit | None,
    word_list: str | None,
    segmented: bool,
) -> dict[str, Any]:
    return {
        "language": language,
        "input.text_field": text_field,
        "input.text_record": text_record and text_record.value,
        "words.user_words": read_word_list(word_list) or None,
        "words.segmented": segmented or None,
    }


def _mining_overrides(keep_discarded: bool, keep_mwes: str | None, drop_mwes: str | None) -> dict[str, Any]:
    return {
        "mwes.keep_discarded": keep_discarded or None,
        "mwes.always_keep": read_word_list(keep_mwes) or None,
        "mwes.always_drop": read_word_list(drop_mwes) or None,
    }


def _run(
    command: str,
    arguments: list[str],
    output: str,
    config: str | None,
    overrides: dict[str, Any],
    models: list[str] | None,
    workers: int | None,
    device: str,
    overwrite: bool,
) -> None:
    import_beam_for(arguments)
    from tsheg.pipelines.job import plan_job
    from tsheg.pipelines.options import parse_beam_options
    from tsheg.pipelines.run import run

    start = time.monotonic()
    options, inputs = parse_beam_options(arguments)
    job = plan_job(command, inputs, output, config, overrides, models or [], device, overwrite)
    manifest = run(job, options, workers)
    if manifest is None:
        print("The job was built, not run.", file=sys.stderr)
        return
    print(summarise(manifest, output, time.monotonic() - start))
    raise typer.Exit(3 if manifest["damaged_files"] else 0)


class Format(StrEnum):
    text = "text"
    tsv = "tsv"
    tokens = "tokens"


class Split(StrEnum):
    train = "train"
    validation = "validation"


def export(
    corpus: Annotated[str, typer.Argument(metavar="DIR", help="A built corpus.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="A file, or - for standard output.")],
    kind: Annotated[
        Format | None,
        typer.Option("--format", help="Sentences as text, or expressions.  [default: by suffix: .tsv, .json or text]"),
    ] = None,
    split: Annotated[Split | None, typer.Option(help="Only this split's sentences.  [default: both]")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Only this many expressions.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a corpus as pretraining text, or its expressions as a spreadsheet or as tokens for a tokenizer."""
    from tsheg.formats import export as formats
    from tsheg.formats.opening import plain_suffix
    from tsheg.formats.storage import absolute

    if not kind and plain_suffix(output) in (".csv", ".xlsx", ".jsonl", ".parquet"):
        raise UsageError(f"{output}: export writes .txt, .tsv or .json; rename the file, or pass --format")
    kind = kind or {".tsv": Format.tsv, ".json": Format.tokens}.get(plain_suffix(output), Format.text)
    if top and kind is Format.text:
        raise UsageError("--top is for expressions (.tsv or .json), not for text")
    if split and kind is not Format.text:
        raise UsageError("--split is for text; expressions are counted over the whole corpus")
    if kind is Format.text:
        pieces = formats.pretraining_text(absolute(corpus), split)
    else:
        pieces = (formats.expression_table if kind is Format.tsv else formats.added_tokens)(absolute(corpus), top)
    if output == "-":
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
    else:
        formats.write_export(pieces, absolute(output), overwrite)
