"""The suffixes of a batch's words, packed into a block for each bucket.

Suffixes with the same first two words hold every occurrence of every n-gram that starts so. The corpus can thus be
cut by that pair into buckets that are counted apart, exactly. No frequent n-gram holds a rare pair, so a suffix stops
at its first. Each carries the word before it and the word after it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.models.mwe.pairs import Totals, pair_keys
from tsheg.models.mwe.stream import WordStream, is_countable
from tsheg.text.arrays import bucket_numbers, flatten, grouped, list_array, running_total
from tsheg.text.kernels import kernel
from tsheg.text.pieces import renumbered

NEIGHBOURS = 2
_NONE = np.empty(0, np.int32)
SUFFIX = np.dtype([("start", "i8"), ("length", "i4"), ("sentence", "i4")])
"""Where its left neighbour is among a bucket's words, how many words of its own it has, and its sentence's row."""
BLOCK = pa.schema(
    (name, pa.list_(kind))
    for name, kind in {
        "vocabulary": pa.uint64(),
        # The places in `vocabulary` of all the suffixes' words, as `_by_byte` gives them.
        "words": pa.uint8(),
        "lengths": pa.uint8(),
        "doc_ids": pa.string(),
        # For each sentence: how many suffixes it has here, its document's place in `doc_ids`, and its index there.
        **dict.fromkeys(("suffixes", "documents", "indices"), pa.int32()),
    }.items()
)


def suffix_blocks(
    stream: WordStream, sentences: pa.Table, totals: Totals, min_frequency: int, max_words: int, buckets: int
) -> Iterator[tuple[int, pa.Table]]:
    """Each bucket with a row of `BLOCK`. `sentences` has the `doc_id` and `index` of the stream's."""
    keys, countable = pair_keys(stream.words), is_countable(stream.words)
    is_frequent = countable[:-1] & countable[1:] & (totals.count(keys) >= min_frequency)
    lengths = np.empty(len(keys), np.uint8)
    _suffix_lengths(is_frequent, max_words, lengths)
    all_starts = np.flatnonzero(is_frequent)
    doc_ids, indices = sentences["doc_id"].combine_chunks().dictionary_encode(), sentences["index"].to_numpy()

    for bucket, chosen in grouped(bucket_numbers(keys[all_starts], buckets)):
        starts = all_starts[chosen]
        own_lengths = lengths[starts]
        ids = np.empty(own_lengths.sum(dtype=int) + NEIGHBOURS * len(starts), np.int32)
        _copy_words(stream.ids, starts, own_lengths, ids)
        used_ids, words = renumbered(ids, len(stream.vocabulary))
        rows = stream.sentences[starts]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        used_documents, documents = renumbered(doc_ids.indices.to_numpy()[rows[firsts]], len(doc_ids.dictionary))
        columns = {
            "vocabulary": stream.vocabulary[used_ids],
            "words": _by_byte(words),
            "lengths": own_lengths,
            "doc_ids": doc_ids.dictionary.take(used_documents),
            "suffixes": np.diff(firsts, append=len(rows)).astype(np.int32),
            "documents": documents,
            "indices": indices[rows[firsts]].astype(np.int32),
        }
        lists = {name: list_array(values, np.array([len(values)])) for name, values in columns.items()}
        yield bucket, pa.table(lists, BLOCK)


def _by_byte(numbers: np.ndarray) -> np.ndarray:
    """All the lowest bytes, then all the next, and so on. The high ones are alike, and so compress well."""
    return np.concatenate([(numbers >> shift).astype(np.uint8) for shift in range(0, _bits(numbers.max() + 1), 8)])


def _from_bytes(by_byte: np.ndarray, count: int) -> np.ndarray:
    """For numbers under `count`."""
    planes = by_byte.reshape(_bits(count) // 8, -1)
    return sum(plane.astype(np.int32) << 8 * place for place, plane in enumerate(planes))  # type: ignore[return-value]


def _bits(count: int) -> int:
    return 16 if count <= 1 << 16 else 32


@kernel
def _suffix_lengths(is_frequent: np.ndarray, max_words: int, lengths: np.ndarray) -> None:
    length = 1
    for at in range(len(lengths) - 1, -1, -1):
        lengths[at] = length = min(length * is_frequent[at] + 1, max_words)


@kernel
def _copy_words(ids: np.ndarray, starts: np.ndarray, lengths: np.ndarray, copied: np.ndarray) -> None:
    count = 0
    for suffix in range(len(starts)):
        at, end = starts[suffix] - 1, starts[suffix] + lengths[suffix]
        while at <= end:
            copied[count] = ids[at]
            count, at = count + 1, at + 1


@dataclass(frozen=True)
class Bucket:
    """The blocks of one bucket, unpacked."""

    vocabulary: np.ndarray
    """The hash that each number in `words` stands for."""
    words: np.ndarray
    suffixes: np.ndarray
    doc_ids: pa.Array
    """In ascending order."""
    documents: np.ndarray
    """For each sentence, its place in `doc_ids`."""
    indices: np.ndarray
    blocks: np.ndarray
    """For each sentence, the row of the block that it came in."""

    @classmethod
    def of(cls, blocks: pa.Table) -> "Bucket":
        vocabulary, word_numbers = _united(blocks["vocabulary"])
        doc_ids, document_numbers = _united(blocks["doc_ids"])
        words = [
            numbers.take(_from_bytes(block.values.to_numpy(), len(numbers)))
            for numbers, block in zip(word_numbers, blocks["words"], strict=True)
        ]
        documents = [
            numbers.take(block.values.to_numpy())
            for numbers, block in zip(document_numbers, blocks["documents"], strict=True)
        ]
        lengths, suffix_counts = flatten(blocks["lengths"])[0], flatten(blocks["suffixes"])[0]
        indices, sentence_counts = flatten(blocks["indices"])
        suffixes = np.empty(len(lengths), SUFFIX)
        suffixes["start"], suffixes["length"] = running_total(lengths + NEIGHBOURS)[:-1], lengths
        suffixes["sentence"] = np.repeat(np.arange(len(indices), dtype=np.int32), suffix_counts)
        order = pc.sort_indices(doc_ids).to_numpy()
        ranks = np.argsort(order)[np.concatenate([_NONE, *documents])]
        block_rows = np.repeat(np.arange(len(blocks)), sentence_counts)
        return cls(
            vocabulary.to_numpy(),
            np.concatenate([_NONE, *words]),
            suffixes,
            doc_ids.take(order),
            ranks,
            indices,
            block_rows,
        )


def _united(lists: pa.ChunkedArray) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct values of all the lists, and for each list the places of its own among them."""
    combined = lists.combine_chunks()
    encoded = combined.flatten().dictionary_encode()
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), np.cumsum(combined.value_lengths().to_numpy()))[:-1]
