"""Raw records to normalised, filtered documents, with the keys that deduplication needs."""

import itertools
from dataclasses import dataclass, field

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.formats.html import extract_article
from tsheg.formats.limits import LONGEST_FIELD
from tsheg.formats.urls import redact_secrets
from tsheg.models.duplicates import short_shingles, signatures
from tsheg.settings import FilterSettings
from tsheg.text.arrays import running_total
from tsheg.text.filters import first_rejection, measure
from tsheg.text.language import Kind, Language
from tsheg.text.languages import get_language
from tsheg.text.tokens import Tokens, stable_hash
from tsheg.text.wrapping import join_wrapped
from tsheg.transforms.parts import Part, Result, Stage


@dataclass(eq=False, repr=False)
class CleanDocuments(Stage):
    """Extract articles from HTML, normalise, and give each unfit document its reason."""

    language: str = "bo"
    settings: FilterSettings = field(default_factory=FilterSettings)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | beam.Map(_clean_part, self.language, self.settings)


def _clean_part(part: Part, language: str, settings: FilterSettings) -> Part:
    return part.advance(
        "clean", (language, settings), lambda: clean(part.read("records"), get_language(language), settings)
    )


def clean(records: pa.Table, language: Language, settings: FilterSettings) -> Result:
    rows = records.to_pylist()
    for row in rows:
        if row["is_html"] and not row["reason"]:
            _take_article(row)
    readable = [number for number, row in enumerate(rows) if not row["reason"]]
    for row in (rows[number] for number in readable):
        text = row["text"] if row["lines_are_sentences"] else join_wrapped(row["text"])
        row["text"] = language.normalise(redact_secrets(text))
        row["title"] = language.normalise(redact_secrets(row["title"] or "")).replace("\n", " ") or None

    texts = [rows[number]["text"] for number in readable]
    tokens = Tokens.of(texts, language)
    paragraph_counts = tokens.sum_by_text(tokens.kinds == Kind.BREAK)
    sound = []
    for number, document, paragraphs in zip(readable, measure(texts, tokens, language), paragraph_counts, strict=True):
        row = rows[number]
        if rejection := first_rejection(document, settings):
            row["reason"], row["detail"] = rejection
        else:
            sound.append((number, document.words, _rank(row, len(document.words), int(paragraphs))))

    numbers, words, ranks = zip(*sound, strict=True) if sound else ((), (), ())
    bands, sketches = signatures([short_shingles(hashes, language.shingle_size) for hashes in words])
    keys = {
        "row": np.array(numbers, np.int64),
        "key": np.array([stable_hash(hashes.tobytes()) for hashes in words], np.uint64),
        "rank": np.array(ranks, np.uint64),
        "bands": pa.FixedSizeListArray.from_arrays(bands.ravel(), bands.shape[1]),
        "sketch": pa.array(map(bytes, sketches), pa.binary(sketches.shape[1])),
    }
    tables = {
        "records": pa.Table.from_pylist(rows, records.schema),
        "keys": pa.table(keys),
        "paragraphs": _paragraphs(tokens, np.array(readable, np.int64), records["lines_are_sentences"].to_numpy()),
    }
    return tables, {}


def _take_article(row: dict) -> None:
    try:
        article = extract_article(row["text"])
    except Exception as error:  # the parsers raise anything from AssertionError to RecursionError
        row["reason"], row["detail"] = "invalid_html", f"{type(error).__name__}: {error}"[:200]
        row["text"] = redact_secrets(row["text"])
        return
    row["text"] = article.text
    row["title"], row["date"] = row["title"] or article.title, row["date"] or article.date
    row["url"] = row["url"] or (article.url and redact_secrets(article.url[:LONGEST_FIELD]))


def _rank(row: dict, length: int, paragraphs: int) -> int:
    """Of duplicates the highest survives: the longest, then with the most paragraphs, then by a hash of its content."""
    fields = stable_hash(repr([row[name] for name in ("source_id", "url", "title", "date")]))
    content = stable_hash(row["text"]) >> 48 << 20 | fields >> 44
    return min(length, 2**22 - 1) << 42 | min(paragraphs, 63) << 36 | content


def _paragraphs(tokens: Tokens, rows: np.ndarray, lines_are_sentences: np.ndarray) -> pa.Table:
    """The record, folded key and length of every paragraph, in order."""
    breaks = np.flatnonzero(tokens.kinds == Kind.BREAK)
    words, edges = tokens.hashes[tokens.is_word], running_total(tokens.is_word)[breaks]
    keys = [stable_hash(words[start:end].tobytes()) for start, end in itertools.pairwise(edges.tolist())]
    owners = rows[tokens.text_of(breaks[:-1])]
    has_letters = np.diff(running_total(tokens.kinds >= Kind.FOREIGN)[breaks]) > 0
    columns = {
        "row": owners,
        "key": np.array(keys, np.uint64),
        "length": np.diff(edges),
        # A section number, a row of stars or a stock sentence is common, but it is the author's.
        "may_be_boilerplate": has_letters & ~lines_are_sentences[owners],
    }
    return pa.table(columns)
