"""`tokenize`."""

import os
import sys
import time
from typing import Annotated

import typer

from tsheg.cli.corpus import Output, Workers
from tsheg.cli.summary import summarise_sequences
from tsheg.errors import UsageError
from tsheg.models.subwords import DEFAULT_FILL, DEFAULT_LENGTH, DEFAULT_VOCAB_SIZE, SHORTEST_LENGTH
from tsheg.process import import_beam_for


def tokenize(
    arguments: Annotated[
        list[str], typer.Argument(metavar="CORPUS", help="A built corpus. Unknown options go to Beam.")
    ],
    output: Output,
    vocab_size: Annotated[
        int | None,
        typer.Option(min=1000, max=500_000, help=f"Entries of the new tokenizer.  [default: {DEFAULT_VOCAB_SIZE}]"),
    ] = None,
    length: Annotated[int, typer.Option(min=SHORTEST_LENGTH, help="The most tokens in a sequence.")] = DEFAULT_LENGTH,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="PATH", help="Your own: a folder, a tokenizer.json or a model on the Hub.")
    ] = None,
    fill: Annotated[
        float, typer.Option(min=0, max=1, help="Sentences are cut at clauses only to make sequences this full.")
    ] = DEFAULT_FILL,
    lossy: Annotated[bool, typer.Option("--lossy", help="Use your tokenizer even if it loses much text.")] = False,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace other sequences in the folder.")] = False,
) -> None:
    """Train a tokenizer on a corpus, or take yours, and pack the sentences into sequences for training."""
    import_beam_for(arguments)
    from tsheg.pipelines.options import parse_beam_options
    from tsheg.pipelines.tokenize import run_tokenize
    from tsheg.pipelines.tokenize_job import plan_tokenize

    if tokenizer and vocab_size:
        raise UsageError("--vocab-size is for a new tokenizer, and --tokenizer gives a finished one")
    # Its notes on models, such as that torch is missing, do not concern a tokenizer.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    start = time.monotonic()
    options, inputs = parse_beam_options(arguments)
    job = plan_tokenize(inputs, output, vocab_size or DEFAULT_VOCAB_SIZE, length, fill, lossy, overwrite)
    manifest = run_tokenize(job, tokenizer, options, workers)
    if manifest is None:
        print("The job was built, not run.", file=sys.stderr)
    else:
        print(summarise_sequences(manifest, time.monotonic() - start))
