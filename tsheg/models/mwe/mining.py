"""The steps of mining for one batch of a corpus, and all of them in one process for a corpus that fits."""

from itertools import chain

import pyarrow as pa

from tsheg.formats.corpus import read_tables
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.nagao import count_ngrams
from tsheg.models.mwe.pairs import Totals, add_up, all_words, count_pairs
from tsheg.models.mwe.stream import WordStream
from tsheg.models.mwe.suffixes import BLOCK, suffix_blocks
from tsheg.models.words.cutters import load_cutter
from tsheg.settings import ExpressionSettings, Settings
from tsheg.text.language import Language
from tsheg.text.pieces import Pieces
from tsheg.text.tokens import Tokens

_LOWEST_FREQUENCY = 3


def min_frequency(settings: ExpressionSettings, words: int) -> int:
    """Chance repeats grow with the corpus: 3 at 1 MB, 5 at 15 MB, 10 at 100 MB, 25 at 1 GB."""
    return settings.min_frequency or max(_LOWEST_FREQUENCY, round(5 * (words / 1e6) ** 0.4))


def frequent_totals(counts: pa.Table, settings: ExpressionSettings) -> pa.Table:
    """From rows of `count_pairs`, among which is every batch's row of all its words."""
    return add_up(counts, min_frequency(settings, all_words(counts)), settings.min_frequency or _LOWEST_FREQUENCY)


def find_candidates(stream: WordStream, sentences: pa.Table, settings: ExpressionSettings) -> Candidates:
    """Every frequent n-gram of `stream`."""
    totals = Totals.from_table(frequent_totals(count_pairs(stream), settings))
    least = min_frequency(settings, totals.words)
    blocks = [block for _, block in suffix_blocks(stream, sentences, totals, least, settings.max_words, buckets=1)]
    counted = count_ngrams(pa.concat_tables([BLOCK.empty_table(), *blocks]), least, settings.reduction_margin)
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
