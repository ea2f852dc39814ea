"""`tokenize`."""

import os
import sys
import time
from typing import Annotated

import typer

from tsheg.cli.corpus import Output, Workers
from tsheg.cli.summary import summarise_sequences
from tsheg.errors import UsageError


def tokenize(
    arguments: Annotated[
        list[str], typer.Argument(metavar="CORPUS", help="A built corpus. Unknown options go to Beam.")
    ],
    output: Output,
    vocab_size: Annotated[
        int | None, typer.Option(min=1000, max=500_000, help="Entries of the new tokenizer.  [default: 16000]")
    ] = None,
    length: Annotated[int, typer.Option(min=8, help="The most tokens in a sequence.")] = 512,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="PATH", help="Your own: a folder, a tokenizer.json or a model on the Hub.")
    ] = None,
    fill: Annotated[
        float, typer.Option(min=0, max=1, help="Sentences are cut at clauses only to make sequences this full.")
    ] = 0.9,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace other sequences in the folder.")] = False,
) -> None:
    """Train a tokenizer on a corpus, or take yours, and pack the sentences into sequences for training."""
    from tsheg.formats.sequences import DEFAULT_VOCAB_SIZE
    from tsheg.pipelines.options import parse_beam_options
    from tsheg.pipelines.tokenize import run_tokenize
    from tsheg.pipelines.tokenize_job import plan_tokenize

    if tokenizer and vocab_size:
        raise UsageError("--vocab-size is for a new tokenizer, and --tokenizer gives a finished one")
    # Its notes on models, such as that torch is missing, do not concern a tokenizer.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    start = time.monotonic()
    options, inputs = parse_beam_options(arguments)
    job = plan_tokenize(
        inputs, output, None if tokenizer else vocab_size or DEFAULT_VOCAB_SIZE, length, fill, overwrite
    )
    manifest = run_tokenize(job, tokenizer, options, workers)
    if manifest is None:
        print("The job was built, not run.", file=sys.stderr)
    else:
        print(summarise_sequences(manifest, time.monotonic() - start))
