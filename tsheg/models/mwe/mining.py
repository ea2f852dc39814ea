"""The steps of mining for one batch of a corpus, and all of them in one process for a corpus that fits."""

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
from tsheg.text.tokens import Tokens

_LOWEST_FREQUENCY = 3


def lowest_frequency(settings: ExpressionSettings) -> int:
    """What is known of `min_frequency` before the corpus's size is."""
    return settings.min_frequency or _LOWEST_FREQUENCY


def min_frequency(settings: ExpressionSettings, totals: Totals) -> int:
    """Chance repeats grow with the corpus: 3 at 1 MB, 5 at 15 MB, 10 at 100 MB, 25 at 1 GB."""
    return settings.min_frequency or max(_LOWEST_FREQUENCY, round(5 * (totals.words / 1e6) ** 0.4))


def suffix_rows(
    stream: WordStream, totals: Totals, sentences: pa.Table, batch: int, settings: ExpressionSettings
) -> tuple[pa.Table, np.ndarray]:
    """The input of `count_ngrams`, and each row's key. `sentences` has the `doc_id` and `index` of the stream's."""
    starts, keys, words = suffixes(stream, totals, min_frequency(settings, totals), settings.max_words)
    places = sentences.select(["doc_id", "index"]).take(stream.sentences[starts])
    return places.append_column("words", words).append_column("batch", pa.repeat(batch, len(places))), keys


def find_candidates(stream: WordStream, sentences: pa.Table, settings: ExpressionSettings) -> Candidates:
    """Every frequent n-gram of `stream`."""
    totals = Totals.from_table(add_up(count_pairs(stream), lowest_frequency(settings)))
    rows, _ = suffix_rows(stream, totals, sentences, 0, settings)
    counted = count_ngrams(rows, min_frequency(settings, totals), settings.reduction_margin)
    names = dict(zip(stream.vocabulary.tolist(), stream.names, strict=True))
    return Candidates(counted, names, totals, stream.language)


def corpus_stream(corpus: str, language: Language, settings: Settings) -> tuple[WordStream, pa.Table]:
    """The words of a built corpus, and its sentences."""
    sentences = pa.concat_tables(read_tables(corpus, "sentences"))
    cut = load_cutter(language, settings.words, settings.mwes.granularity)
    batches = (batch["text"].to_pylist() for batch in sentences.to_batches(10_000))
    words = chain.from_iterable(cut(texts, Tokens.of(texts, language)).to_lists() for texts in batches)
    return WordStream.of(Pieces.of(words), language, settings.words.segmented), sentences


def corpus_candidates(corpus: str, language: Language, settings: Settings) -> Candidates:
    return find_candidates(*corpus_stream(corpus, language, settings), settings.mwes)
