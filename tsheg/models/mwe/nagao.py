"""Nagao and Mori's n-gram counts from sorted suffixes, with each n-gram's contexts and its substring reduction.

Suffixes with the same first two words hold every occurrence of every n-gram that starts so. The corpus can thus be
cut by that pair into partitions that are counted apart, exactly.
"""

import numpy as np
import pyarrow as pa

from tsheg.models.mwe.pairs import Totals, pair_keys
from tsheg.models.mwe.stream import CLASS_MASK, EDGE, WordStream, is_countable
from tsheg.text.arrays import ranges, running_total
from tsheg.text.language import WordClass

EXAMPLES = 3


def list_array(values: np.ndarray | pa.Array, lengths: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(running_total(lengths).astype(np.int32), values)


def flatten(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """A list column's values and lengths."""
    lists = column.combine_chunks()
    return lists.flatten().to_numpy(), lists.value_lengths().to_numpy()


def suffixes(
    stream: WordStream, totals: Totals, min_frequency: int, max_words: int
) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """Each suffix's position, first pair, and words with a neighbour on each side.

    No frequent n-gram holds a rare pair, so a suffix stops at its first. That loses nothing.
    """
    words = stream.words
    keys = pair_keys(words)
    distinct, inverse = np.unique(keys, return_inverse=True)
    countable = is_countable(words)
    is_frequent = countable[:-1] & countable[1:] & (totals.count(distinct) >= min_frequency)[inverse]
    starts, stops = np.flatnonzero(is_frequent), np.flatnonzero(~is_frequent)
    lengths = np.minimum(stops[np.searchsorted(stops, starts)] - starts + 1, max_words) + 2
    return starts, keys[starts], list_array(words[ranges(starts - 1, lengths)], lengths)


def count_ngrams(rows: pa.Table, min_frequency: int, margin: float) -> pa.Table:
    """Every n-gram of `min_frequency` or more in a partition's suffixes (`words`, `document`, `sentence`, `part`).

    `is_piece` marks one that a longer string accounts for, but for a share `margin` of its occurrences.
    """
    rows = rows.sort_by([("document", "ascending"), ("sentence", "ascending")])
    values, sizes = flatten(rows["words"])
    encoded = pa.array(values).dictionary_encode()
    vocabulary = encoded.dictionary.to_numpy()
    matrix = np.full((len(rows), sizes.max(initial=4)), -1, np.int32)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = encoded.indices.to_numpy()

    order = np.argsort(np.ascontiguousarray(matrix[:, 1:]).view(f"V{4 * matrix.shape[1] - 4}").ravel(), kind="stable")
    matrix, lengths = matrix[order], sizes[order] - 2
    agrees = np.column_stack([matrix[1:, 1:] == matrix[:-1, 1:], np.zeros(max(len(rows) - 1, 0), bool)])
    common_prefix = np.append(0, agrees.argmin(axis=1))

    tables = []
    alive = np.arange(len(rows))
    for size in range(2, matrix.shape[1] - 1):
        alive = alive[lengths[alive] >= size]
        groups = np.cumsum(common_prefix[alive] < size) - 1
        alive = alive[np.bincount(groups)[groups] >= min_frequency]
        is_first = common_prefix[alive] < size
        groups, frequency = np.cumsum(is_first) - 1, np.diff(np.flatnonzero(is_first), append=len(alive))
        words = vocabulary[matrix[alive[is_first], 1 : size + 1]].ravel()
        contexts = _contexts(groups, frequency, matrix[alive, 0], matrix[alive, size + 1], vocabulary)
        commonest = np.maximum(contexts["left_commonest"], contexts["right_commonest"])
        columns = {
            "words": list_array(words, np.full(len(frequency), size)),
            "frequency": frequency,
            "is_piece": frequency - commonest <= margin * frequency,
        }
        tables.append(pa.table(columns | contexts | _occurrences(groups, order[alive], rows)))
    return pa.concat_tables(tables)


def _contexts(
    groups: np.ndarray, frequency: np.ndarray, left: np.ndarray, right: np.ndarray, vocabulary: np.ndarray
) -> dict[str, np.ndarray | pa.Array]:
    """Variety and entropy of the neighbours. An edge is a new neighbour each time, as anything could stand there."""
    count, size = len(frequency), len(vocabulary)
    is_edge = vocabulary == EDGE
    pairs = pa.array(left.astype(np.int64) * size + right).dictionary_encode().indices.to_numpy()
    columns: dict[str, np.ndarray | pa.Array] = {}
    for side, neighbours, at_edge in [
        ("left", left, is_edge[left]),
        ("right", right, is_edge[right]),
        ("pair", pairs, is_edge[left] | is_edge[right]),
    ]:
        seen, times = np.unique((groups << 32 | neighbours)[~at_edge], return_counts=True)
        owners = seen >> 32
        columns[f"{side}_variety"] = np.bincount(owners, minlength=count) + np.bincount(
            groups[at_edge], minlength=count
        )
        # Whole numbers add up the same in any order, so the entropy does not depend on the sharding.
        weighted = np.bincount(owners, np.round(times * np.log(times) * 2**20), count) / 2**20
        columns[f"{side}_entropy"] = np.maximum(np.log(frequency) - weighted / frequency, 0)
        if side != "pair":
            commonest = np.zeros(count, np.int64)
            np.maximum.at(commonest, owners, times)
            classes = (vocabulary & CLASS_MASK).astype(np.int64)[neighbours]
            by_class = np.bincount(groups * len(WordClass) + classes, minlength=count * len(WordClass))
            columns[f"{side}_commonest"] = commonest
            columns[f"{side}_classes"] = list_array(by_class, np.full(count, len(WordClass)))
    return columns


def _occurrences(groups: np.ndarray, occurrences: np.ndarray, rows: pa.Table) -> dict[str, np.ndarray | pa.Array]:
    """Each n-gram's number of documents, and its first sentence in the first few. `rows` is in document order."""
    occurrences = np.sort(groups << 32 | occurrences) & 0xFFFFFFFF
    documents = rows["document"].to_numpy()[occurrences]
    is_new = np.ones(len(groups), bool)
    is_new[1:] = (groups[1:] != groups[:-1]) | (documents[1:] != documents[:-1])
    counts = np.bincount(groups[is_new])
    firsts, shown = running_total(counts)[:-1], np.minimum(counts, EXAMPLES)
    examples = occurrences[is_new][ranges(firsts, shown)]
    return {
        "documents": counts,
        "example_documents": list_array(rows["document"].to_numpy()[examples], shown),
        "example_sentences": list_array(rows["sentence"].to_numpy()[examples], shown),
        "part": rows["part"].to_numpy()[occurrences[is_new][firsts]],
    }
