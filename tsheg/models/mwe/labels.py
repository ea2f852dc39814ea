"""Phrases labelled as expressions or not, and scoring against them."""

import csv

from tsheg.errors import TshegError
from tsheg.formats.lines import text_lines
from tsheg.models.scores import Scores
from tsheg.text.hashes import stable_hash

Labels = dict[int, bool]
"""By `phrase_key`."""


def letters_of(text: str) -> str:
    """Phrases match by their letters, whatever their tshegs and spaces."""
    return "".join(text.replace("་", "").split())


def phrase_key(text: str) -> int:
    return stable_hash(letters_of(text))


def read_labels(path: str) -> Labels:
    """TSV with a `label` column (yes, no or unsure), and `words`, `text`, or the `key` of `phrase_key` in hex."""
    try:
        return {
            int(row["key"], 16) if "key" in row else phrase_key(row.get("words") or row["text"]): row["label"] == "yes"
            for row in csv.DictReader(text_lines(path), delimiter="\t")
            if row["label"] in ("yes", "no")
        }
    except (KeyError, ValueError) as error:
        raise TshegError(f"{path}: expected TSV with the columns `words` and `label`") from error


def score_phrases(found: set[int], labels: Labels) -> Scores:
    """Only labelled phrases count. A true one that was never a candidate is missed."""
    return Scores.of([({key} & found, {key} if label else set()) for key, label in labels.items()])
