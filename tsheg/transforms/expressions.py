"""Multi-word expressions, from counts that are exact over the whole corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.formats import storage
from tsheg.formats.corpus import DISCARDED_BY, EXPRESSIONS, SPANS
from tsheg.models.folder import MWES, ModelFolder, is_available
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.judge import Judge, one_for_each_text, rank
from tsheg.models.mwe.mining import lowest_frequency, min_frequency, suffix_rows
from tsheg.models.mwe.nagao import count_ngrams
from tsheg.models.mwe.pairs import Totals, add_up, count_pairs
from tsheg.models.mwe.spans import mark_spans
from tsheg.settings import ExpressionSettings
from tsheg.text.languages import get_language
from tsheg.transforms.exchange import Exchange, Inbox, Letter, by_key, letters
from tsheg.transforms.parts import Gather, Part, Result, Spread, Stage, table_digest
from tsheg.transforms.words import word_stream

_SHOWN = 50


@dataclass(eq=False, repr=False)
class MineExpressions(Stage):
    """After `SegmentWords`. Gives the first part the corpus's `mwes` table, best first."""

    language: str = "bo"
    settings: ExpressionSettings = field(default_factory=ExpressionSettings)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        language, settings = self.language, self.settings
        count_words = Exchange(partial(_send_pairs, language), _take_totals, [partial(_add_up, settings)])
        count_suffixes = Exchange(
            partial(_send_suffixes, language, settings),
            partial(_judge, language, settings),
            [partial(_count, settings)],
        )
        parts = (
            parts
            | "Pairs" >> count_words
            | "Nagao" >> count_suffixes
            | Gather()
            | "Rank" >> beam.FlatMap(_rank, settings)
            # Or a runner would fuse every later step onto the worker that ranks.
            | Spread()
        )
        return parts | "Mark" >> beam.Map(_mark, language) if settings.mark_spans else parts


def _send_pairs(language: str, part: Part) -> Iterator[Letter]:
    counts = count_pairs(word_stream(part, language))
    counts = counts.append_column("part", pa.array(np.full(len(counts), part.number)))
    return by_key("counts", counts, counts["key"].to_numpy(), part.partitions)


def _add_up(settings: ExpressionSettings, inbox: Inbox) -> Iterator[Letter]:
    totals = add_up(inbox["counts"], lowest_frequency(settings))
    return letters("totals", totals.drop_columns("part"), totals["part"].to_numpy())


def _take_totals(part: Part, inbox: Inbox) -> Part:
    totals = inbox["totals"].sort_by("key")
    return part.advance("totals", table_digest(totals), lambda: ({"totals": totals}, {}))


def _send_suffixes(language: str, settings: ExpressionSettings, part: Part) -> Iterator[Letter]:
    totals, sentences = Totals.from_table(part.read("totals")), part.read("sentences", ["doc_id", "index"])
    documents = np.array([int(doc_id, 16) for doc_id in sentences["doc_id"].to_pylist()], np.uint64)
    stream = word_stream(part, language)
    rows, keys = suffix_rows(stream, totals, documents, sentences["index"].to_numpy(), part.number, settings)
    rows = rows.append_column("min_frequency", pa.array(np.full(len(rows), min_frequency(settings, totals), np.int32)))
    return by_key("suffixes", rows, keys, part.partitions)


def _count(settings: ExpressionSettings, inbox: Inbox) -> Iterator[Letter]:
    """Each n-gram goes to a part that it occurs in, which knows how its words are spelled and counted."""
    rows = inbox["suffixes"]
    counted = count_ngrams(rows, rows["min_frequency"][0].as_py(), settings.reduction_margin)
    if not settings.keep_discarded:
        counted = counted.filter(pc.invert(counted["is_piece"]))
    return letters("counted", counted.drop_columns("part"), counted["part"].to_numpy())


def _judge(language: str, settings: ExpressionSettings, part: Part, inbox: Inbox) -> Part:
    if "counted" not in inbox:
        return part
    model = ModelFolder.load(MWES, language, settings.model) if is_available(MWES, language, settings.model) else None
    names = dict(zip(*part.read("names", ["key", "name"]).to_pydict().values(), strict=True))
    totals = Totals.from_table(part.read("totals"))
    judged = Judge(model, settings).judge(Candidates(inbox["counted"], names, totals, get_language(language)))
    judged = judged.sort_by([("text", "ascending"), ("frequency", "descending"), ("score", "descending")])
    is_kept = pc.is_null(judged[DISCARDED_BY])
    tables = {"accepted": judged.filter(is_kept).drop_columns(DISCARDED_BY)}
    if settings.keep_discarded and len(judged) > len(tables["accepted"]):
        tables["mwes_discarded"] = judged.filter(pc.invert(is_kept))
    return part.advance("judge", [table_digest(table) for table in tables.values()], lambda: (tables, {}))


def _rank(parts: list[Part], settings: ExpressionSettings) -> list[Part]:
    """One worker sorts the accepted expressions. The frequency threshold grows with the corpus and keeps them few."""
    first, *others = parts

    def gather() -> Result:
        accepted = [part.read("accepted") for part in parts if "accepted" in part.files]
        distinct, repeats = one_for_each_text(pa.concat_tables([EXPRESSIONS.empty_table(), *accepted]))
        ranked = rank(distinct, settings)
        tables = {"mwes": ranked}
        if settings.keep_discarded and len(repeats):
            earlier = [first.read("mwes_discarded")] if "mwes_discarded" in first.files else []
            tables["mwes_discarded"] = pa.concat_tables([*earlier, repeats])
        shown = _in_context(ranked.slice(0, _SHOWN), parts)
        return tables, {"counts": {"mwes": len(ranked)}, "samples": {"mwes": shown}}

    first = first.advance("rank", (settings, [part.digest for part in parts]), gather)
    return [replace(part, files={**part.files, "all_mwes": first.files["mwes"]}) for part in (first, *others)]


def _in_context(expressions: pa.Table, parts: list[Part]) -> list[list]:
    """The report's rows: each expression with its first example sentence."""
    rows = expressions.to_pylist()
    wanted = {(row["examples"][0]["doc_id"], row["examples"][0]["index"]): "" for row in rows}
    documents = pa.array({doc_id for doc_id, _ in wanted}, pa.string())
    texts = {row["text"] for row in rows}
    for part in parts:
        if "accepted" in part.files and not texts.isdisjoint(part.read("accepted", ["text"])["text"].to_pylist()):
            sentences = part.read("sentences")
            for sentence in sentences.filter(pc.is_in(sentences["doc_id"], documents)).to_pylist():
                wanted[sentence["doc_id"], sentence["index"]] = sentence["text"]
    shown = []
    for place, row in enumerate(rows):
        before, found, after = wanted[row["examples"][0]["doc_id"], row["examples"][0]["index"]].partition(row["text"])
        context = {"before": before[-50:], "after": after[:50]} if found else {}
        shown.append([place, {name: row[name] for name in ("text", "frequency", "documents", "score")} | context])
    return shown


def _mark(part: Part, language: str) -> Part:
    path = part.files["all_mwes"]

    def mark() -> Result:
        sentences, expressions = part.read("sentences"), storage.read_table(path, ["text", "words"])
        spans = mark_spans(word_stream(part, language), sentences["text"].to_pylist(), expressions)
        return {"sentences": sentences.append_column(SPANS, spans)}, {}

    return part.advance("mark", path, mark)
