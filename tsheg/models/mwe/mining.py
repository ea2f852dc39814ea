"""The steps of mining for one part of a corpus, and all of them in one process for a corpus that fits."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from tsheg.formats.corpus import read_tables
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.nagao import count_ngrams, suffixes
from tsheg.models.mwe.pairs import Totals, add_up, count_pairs
from tsheg.models.mwe.stream import WordStream
from tsheg.models.words.cutters import load_cutter
from tsheg.settings import ExpressionSettings, Settings
from tsheg.text.language import Language
from tsheg.text.pieces import Pieces

_LOWEST_FREQUENCY = 3


def lowest_frequency(settings: ExpressionSettings) -> int:
    """What is known of `min_frequency` before the corpus's size is."""
    return settings.min_frequency or _LOWEST_FREQUENCY


def min_frequency(settings: ExpressionSettings, totals: Totals) -> int:
    """Chance repeats grow with the corpus: 3 at 1 MB, 5 at 15 MB, 10 at 100 MB, 25 at 1 GB."""
    return settings.min_frequency or max(_LOWEST_FREQUENCY, round(5 * (totals.words / 1e6) ** 0.4))


def suffix_rows(
    stream: WordStream,
    totals: Totals,
    documents: np.ndarray,
    indexes: np.ndarray,
    part: int,
    settings: ExpressionSettings,
) -> tuple[pa.Table, np.ndarray]:
    """The input of `count_ngrams`, and each row's key. `documents` and `indexes` identify the stream's sentences."""
    starts, keys, words = suffixes(stream, totals, min_frequency(settings, totals), settings.max_words)
    rows = stream.sentences[starts]
    columns = {"document": documents[rows], "sentence": indexes[rows], "part": np.full(len(rows), part)}
    return pa.table({"words": words, **columns}), keys


def find_candidates(stream: WordStream, documents: Sequence[int], settings: ExpressionSettings) -> Candidates:
    """Every frequent n-gram of `stream`, whose sentences belong to `documents`."""
    totals = Totals.from_table(add_up(count_pairs(stream), lowest_frequency(settings)))
    indexes = np.arange(len(documents), dtype=np.int32)
    rows, _ = suffix_rows(stream, totals, np.array(documents, np.uint64), indexes, 0, settings)
    counted = count_ngrams(rows, min_frequency(settings, totals), settings.reduction_margin)
    names = dict(zip(stream.vocabulary.tolist(), stream.names, strict=True))
    return Candidates(counted, names, totals, stream.language)


def corpus_stream(corpus: str, language: Language, settings: Settings) -> tuple[WordStream, list[int]]:
    """The words of a built corpus, and each sentence's document."""
    sentences = pa.concat_tables(read_tables(corpus, "sentences"))
    cutter = load_cutter(language, settings.words, settings.mwes.granularity)
    batches = (cutter.cut(batch["text"].to_pylist()).to_lists() for batch in sentences.to_batches(10_000))
    documents = [int(doc_id, 16) for doc_id in sentences["doc_id"].to_pylist()]
    return WordStream.of(Pieces.of(chain.from_iterable(batches)), language, settings.words.segmented), documents


def corpus_candidates(corpus: str, language: Language, settings: Settings) -> Candidates:
    return find_candidates(*corpus_stream(corpus, language, settings), settings.mwes)
