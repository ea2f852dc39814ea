"""Raw records to normalised, filtered ones, with the keys that corpus-wide stages compare."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from tsheg.formats.html.hosts import rules_for
from tsheg.formats.html.script import script_rejection
from tsheg.formats.urls import redact_secrets
from tsheg.models.articles.extract import extract_article
from tsheg.models.articles.scorer import shipped_model
from tsheg.models.folder import ModelFolder
from tsheg.settings import FilterSettings, HtmlSettings
from tsheg.text.filters import first_rejection, measure
from tsheg.text.language import Language
from tsheg.text.languages import get_language
from tsheg.text.tokens import Tokens
from tsheg.text.wrapping import join_wrapped
from tsheg.transforms.keys import OWN_VALUES, keys_of
from tsheg.transforms.records import as_records
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import KEYS, RECORDS, own_columns, with_column


@dataclass(eq=False, repr=False)
class CleanDocuments(TableStage):
    """Extract articles from HTML, normalise the text, and give each unfit record its reason.

    Args:
        language: The language's code.
        settings: The filters' limits.
        html: CSS selectors for the pages of particular hosts.

    Input: records (`RECORDS`), or any table with `text`. Its `source`, `source_id`, `url`, `title` and `date` are used
        if it has them, and its other columns are kept.
    Output: cleaned records (`CLEANED`), a row for each input row.
    """

    language: str = "bo"
    settings: FilterSettings = field(default_factory=FilterSettings)
    html: HtmlSettings = field(default_factory=HtmlSettings)

    def models(self) -> list[ModelFolder]:
        return [shipped_model()]

    def load(self) -> TableFunction:
        return partial(clean_documents, language=self.language, settings=self.settings, html=self.html)


def clean_documents(
    table: pa.Table, language: str = "bo", settings: FilterSettings | None = None, html: HtmlSettings | None = None
) -> pa.Table:
    """`CleanDocuments` for one table."""
    script, settings = get_language(language), settings or FilterSettings()
    records = as_records(table, "CleanDocuments")
    rows = records.select(RECORDS.names).to_pylist()
    own = records.select(list(own_columns(records)))
    if own.num_columns and records["position"].null_count:
        for row, values in zip(rows, own.to_pylist(), strict=True):
            row[OWN_VALUES] = [] if row["position"] else list(values.values())
    for row in rows:
        if row["is_html"] and not row["reason"]:
            _take_article(row, script, html)
        if not row["reason"]:
            _normalise(row, script)

    # The filters and the keys share this one scan.
    readable = [row for row in rows if not row["reason"]]
    texts = [row["text"] for row in readable]
    tokens = Tokens.of(texts, script)
    was_readable = np.array([not row["reason"] for row in rows], bool)
    for row, document in zip(readable, measure(texts, tokens, script), strict=True):
        if rejection := first_rejection(document, settings):
            row["reason"], row["detail"] = rejection

    is_sound = np.array([not row["reason"] for row in rows], bool)
    keys_of_sound = keys_of(readable, tokens, is_wanted=is_sound[was_readable])
    # A masked index takes a row of nulls, which is what a rejected record gets.
    place_among_sound = pa.array(np.cumsum(is_sound) - 1, mask=~is_sound)
    keys = keys_of_sound.take(place_among_sound)
    cleaned = pa.Table.from_pylist(rows, RECORDS)
    for column in KEYS:
        cleaned = with_column(cleaned, column, keys[column.name])
    for name in own.column_names:
        cleaned = cleaned.append_column(name, own[name])
    return cleaned


def _take_article(row: dict, language: Language, settings: HtmlSettings | None) -> None:
    page = row["text"]
    if rejection := script_rejection(page, row["url"], language):
        row.update(rejection)
        return
    try:
        article = extract_article(page, row["url"], partial(rules_for, settings, row["source"]))
    except Exception as error:  # whatever one page does to the parser must not stop the run
        row["reason"], row["detail"] = "invalid_html", f"{type(error).__name__}: {error}"[:200]
        row["text"] = redact_secrets(page)
        return
    row["text"], row["is_html"] = article.text, False
    row["title"], row["date"] = row["title"] or article.title, row["date"] or article.date
    row["url"] = row["url"] or (article.url and redact_secrets(article.url))
    if article.is_listing:
        _normalise(row, language)
        row["reason"], row["detail"] = "listing", "a front page, an index or a list of other pages"


def _normalise(row: dict, language: Language) -> None:
    text = row["text"] or ""
    row["text"] = language.normalise(redact_secrets(text if row["lines_are_sentences"] else join_wrapped(text)))
    row["title"] = language.normalise(redact_secrets(row["title"] or "")).replace("\n", " ") or None
