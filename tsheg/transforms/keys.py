"""The hashes and signatures that stand for a record's text in the corpus-wide stages."""

import itertools

import numpy as np
import pyarrow as pa

from tsheg.models.duplicates import BANDS, short_shingles, signatures
from tsheg.text.arrays import list_array, running_total
from tsheg.text.language import Kind
from tsheg.text.tokens import Tokens, stable_hash
from tsheg.transforms.tables import DESCRIBING_FIELDS, KEYS, PARAGRAPH_KEY

OWN_VALUES = "own_values"
"""In a record without a position, the values of the user's own columns."""


def keys_of(records: list[dict], tokens: Tokens, is_wanted: np.ndarray) -> pa.Table:
    """A row of `KEYS` for each wanted record. `tokens` are those of all the records."""
    paragraphs = _paragraph_keys(tokens, np.array([bool(record["lines_are_sentences"]) for record in records], bool))
    paragraphs = paragraphs.filter(is_wanted)
    records = list(itertools.compress(records, is_wanted))
    syllables = list(itertools.compress(tokens.words_by_text(), is_wanted))
    bands, sketches = signatures([short_shingles(keys, tokens.language.shingle_size) for keys in syllables])
    columns = {
        "cleaned_as": [tokens.language.code] * len(records),
        "content_key": [stable_hash(keys.tobytes()) for keys in syllables],
        "syllable_count": list(map(len, syllables)),
        "paragraph_count": paragraphs.value_lengths(),
        "text_hash": [stable_hash(record["text"]) for record in records],
        "fields_hash": list(map(_fields_hash, records)),
        "minhash_bands": list_array(bands.ravel(), np.full(len(bands), BANDS)),
        "minhash_sketch": list(map(bytes, sketches)),
        "syllable_keys": _syllable_keys(tokens).filter(is_wanted),
        "paragraph_keys": paragraphs,
    }
    return pa.table(columns, KEYS)


def _fields_hash(record: dict) -> int:
    """Chooses among copies of one text. After it comes the position; where there is none, the user's columns count."""
    return stable_hash(repr([record[name] for name in DESCRIBING_FIELDS] + record.get(OWN_VALUES, [])))


def _syllable_keys(tokens: Tokens) -> pa.ListArray:
    """The hash of each syllable of each text. With these, a pair of texts is compared without a second scan."""
    distinct_hashes, hash_of_spelling = np.unique(tokens.spelling_hashes, return_inverse=True)
    indices = hash_of_spelling.astype(np.int32)[tokens.ids[tokens.is_word]]
    return list_array(pa.DictionaryArray.from_arrays(indices, distinct_hashes), tokens.sum_by_text(tokens.is_word))


def _paragraph_keys(tokens: Tokens, lines_are_sentences: np.ndarray) -> pa.ListArray:
    """The hash and the length of each paragraph of each text."""
    # Each paragraph lies between two BREAK tokens.
    breaks = np.flatnonzero(tokens.kinds == Kind.BREAK)
    texts = tokens.text_of(breaks[:-1])
    syllables = tokens.hashes[tokens.is_word]
    syllables_before = running_total(tokens.is_word)[breaks]
    keys = [stable_hash(syllables[start:end].tobytes()) for start, end in itertools.pairwise(syllables_before.tolist())]
    has_letters = np.diff(running_total(tokens.kinds >= Kind.FOREIGN)[breaks]) > 0
    # A section number, a row of stars or a stock sentence is common, but it is the author's.
    may_be_boilerplate = has_letters & ~lines_are_sentences[texts]
    columns = [np.array(keys, np.uint64), np.diff(syllables_before), may_be_boilerplate]
    paragraphs = pa.StructArray.from_arrays(columns, fields=list(PARAGRAPH_KEY))
    return list_array(paragraphs, np.bincount(texts, minlength=len(lines_are_sentences)))
