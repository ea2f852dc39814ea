"""`evaluate`: a model's scores on the user's own files."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from tsheg.cli.options import Device, Files, Gate, Language, Model, Models, Threshold

if TYPE_CHECKING:
    from tsheg.models.scores import Scores

app = typer.Typer(help="Score a model on labelled files.", rich_markup_mode=None)

AsJson = Annotated[bool, typer.Option("--json", help="Write a row of JSON for each file.")]


def _report(name: str, scores: "Scores", as_json: bool) -> None:
    print(json.dumps({"file": name, **scores.summary()}) if as_json else f"{name}: {scores}")


@app.command()
def boundaries(
    files: Files,
    language: Language = "bo",
    model: Model = None,
    threshold: Threshold = None,
    device: Device = "auto",
    gate: Gate = True,
    as_json: AsJson = False,
) -> None:
    """Score sentence ends inside paragraphs."""
    from tsheg.models.boundaries.evaluation import evaluate
    from tsheg.models.boundaries.labelled import read_labelled
    from tsheg.models.boundaries.splitter import load_splitter

    for path in files:
        _report(path, evaluate(load_splitter(language, model, device, gate), read_labelled(path), threshold), as_json)


@app.command()
def words(files: Files, model: Model = None, as_json: AsJson = False) -> None:
    """Score exact word spans, leaving out punctuation and digits."""
    from tsheg.models.words.segmented import evaluate, read_segmented
    from tsheg.models.words.segmenter import load_segmenter

    for path in files:
        _report(path, evaluate(load_segmenter(model), read_segmented(path)), as_json)


@app.command()
def mwes(
    files: Files,
    corpus: Annotated[str, typer.Option(metavar="DIR", help="The output of `build` or `mine`.")],
    as_json: AsJson = False,
) -> None:
    """Score a corpus's expressions against labelled phrases."""
    from tsheg.formats.corpus import read_tables
    from tsheg.models.mwe.labels import phrase_key, read_labels, score_phrases

    found = {phrase_key(text) for table in read_tables(corpus, "mwes") for text in table["text"].to_pylist()}
    for path in files:
        _report(path, score_phrases(found, read_labels(path)), as_json)


@app.command()
def pos(
    files: Files,
    raw: Annotated[bool, typer.Option("--raw", help="Tag the segmenter's words, not the file's.")] = False,
    models: Models = None,
    as_json: AsJson = False,
) -> None:
    """Score parts of speech, leaving out punctuation. F1 is the accuracy."""
    from tsheg.models.roles.annotated import read_annotated
    from tsheg.models.roles.labeller import load_labeller
    from tsheg.models.roles.tagger import evaluate

    labeller = load_labeller(tuple(models or []))
    for path in files:
        _report(path, evaluate(labeller.tagger, read_annotated(path), labeller.segmenter if raw else None), as_json)


@app.command()
def roles(files: Files, models: Models = None, as_json: AsJson = False) -> None:
    """Score whole chunks from raw text: the start, the end and the role must all be right."""
    from tsheg.models.roles.evaluation import score_chunks
    from tsheg.models.roles.labelled import read_labelled
    from tsheg.models.roles.labeller import load_labeller

    labeller = load_labeller(tuple(models or []))
    for path in files:
        examples = read_labelled(path)
        _report(path, score_chunks(examples, labeller.label([example.text for example in examples])), as_json)
