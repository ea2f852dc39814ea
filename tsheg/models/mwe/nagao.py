"""Nagao and Mori's n-gram counts from sorted suffixes, with each n-gram's contexts and its substring reduction.

Suffixes with the same first two words hold every occurrence of every n-gram that starts so. The corpus can thus be
cut by that pair into buckets that are counted apart, exactly.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.models.mwe.pairs import Totals, pair_keys
from tsheg.models.mwe.stream import CLASS_MASK, EDGE, WordStream, is_countable
from tsheg.text.arrays import flatten, list_array, ranges, running_total
from tsheg.text.language import WordClass

EXAMPLES = 3
# A suffix carries the word before it and the word after it.
_NEIGHBOURS = 2
_SHORTEST_NGRAM = 2
_NO_WORD = -1
_ENTROPY_UNITS = 2**20

Columns = dict[str, np.ndarray | pa.Array]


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
    starts, rare_pairs = np.flatnonzero(is_frequent), np.flatnonzero(~is_frequent)
    last_words = rare_pairs[np.searchsorted(rare_pairs, starts)]
    lengths = np.minimum(last_words - starts + 1, max_words) + _NEIGHBOURS
    return starts, keys[starts], list_array(words[ranges(starts - 1, lengths)], lengths)


def count_ngrams(rows: pa.Table, min_frequency: int, margin: float) -> pa.Table:
    """Every n-gram of `min_frequency` or more in a bucket's suffixes (`words`, `doc_id`, `index`, `batch`).

    `is_piece` marks one that a longer string accounts for, but for a share `margin` of its occurrences.
    """
    rows = _in_document_order(rows)
    # Column 0 of the matrix is a suffix's left neighbour, so its n-th word is in column n.
    matrix, vocabulary, sizes = _word_matrix(rows["words"])
    order = _order_of_rows(matrix[:, 1:])
    matrix, suffix_lengths = matrix[order], sizes[order] - _NEIGHBOURS
    shared_words = _shared_with_previous_row(matrix[:, 1:])

    tables = []
    # These suffixes still start with a frequent n-gram. Those with the same n-gram lie side by side.
    alive = np.arange(len(rows))
    for n in range(_SHORTEST_NGRAM, matrix.shape[1] - _NEIGHBOURS + 1):
        alive = alive[suffix_lengths[alive] >= n]
        ngrams = _run_numbers(shared_words[alive] < n)
        alive = alive[np.bincount(ngrams)[ngrams] >= min_frequency]
        starts_ngram = shared_words[alive] < n
        ngrams = _run_numbers(starts_ngram)
        frequency = np.bincount(ngrams)
        words = vocabulary[matrix[alive[starts_ngram], 1 : n + 1]].ravel()
        contexts = _contexts(ngrams, frequency, matrix[alive, 0], matrix[alive, n + 1], vocabulary)
        commonest_extension = np.maximum(contexts["left_commonest"], contexts["right_commonest"])
        columns = {
            "words": list_array(words, np.full(len(frequency), n)),
            "frequency": frequency,
            "is_piece": frequency - commonest_extension <= margin * frequency,
        }
        tables.append(pa.table(columns | contexts | _occurrences(ngrams, order[alive], rows)))
    return pa.concat_tables(tables)


def _in_document_order(rows: pa.Table) -> pa.Table:
    """With a number for each `document`, since numbers sort and compare much faster than ids."""
    doc_ids = rows["doc_id"].combine_chunks().dictionary_encode()
    numbers = pc.rank(doc_ids.dictionary).take(doc_ids.indices)
    return rows.append_column("document", numbers).sort_by([("document", "ascending"), ("index", "ascending")])


def _word_matrix(words: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each list of words as a padded row of small numbers; the hash that each number stands for; each list's size."""
    hashes, sizes = flatten(words)
    encoded = pa.array(hashes).dictionary_encode()
    width = sizes.max(initial=_SHORTEST_NGRAM + _NEIGHBOURS)
    matrix = np.full((len(sizes), width), _NO_WORD, np.int32)
    is_filled = np.arange(width) < sizes[:, None]
    matrix[is_filled] = encoded.indices.to_numpy()
    return matrix, encoded.dictionary.to_numpy(), sizes


def _order_of_rows(matrix: np.ndarray) -> np.ndarray:
    """An order in which rows that start alike lie side by side: this is the suffix sort.

    numpy is told to see each row as one string of raw bytes, which it sorts in a single pass, not column by column.
    The order of two different words is then arbitrary, but counting needs only that equal ones meet.
    """
    row_of_bytes = np.dtype((np.void, matrix.shape[1] * matrix.itemsize))
    return np.argsort(np.ascontiguousarray(matrix).view(row_of_bytes).ravel(), kind="stable")


def _shared_with_previous_row(matrix: np.ndarray) -> np.ndarray:
    """How many leading columns each row has in common with the row above. The first row has none."""
    # One more column never agrees, so that two equal rows have a first difference too.
    agrees = np.zeros((len(matrix), matrix.shape[1] + 1), bool)
    agrees[1:, :-1] = matrix[1:] == matrix[:-1]
    return agrees.argmin(axis=1)


def _run_numbers(starts_run: np.ndarray) -> np.ndarray:
    """For each element, the number of its run, from 0."""
    return np.cumsum(starts_run) - 1


def _pack(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Two numbers under 2**31 as one, which sorts as the pair would."""
    return high.astype(np.int64) << 32 | low


def _unpack(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return packed >> 32, packed & 0xFFFFFFFF


def _contexts(
    ngrams: np.ndarray, frequency: np.ndarray, left: np.ndarray, right: np.ndarray, vocabulary: np.ndarray
) -> Columns:
    """Variety and entropy of the neighbours. `ngrams`, `left` and `right` have an element for each occurrence."""
    count = len(frequency)
    is_edge = vocabulary == EDGE
    word_classes = (vocabulary & CLASS_MASK).astype(np.int64)
    pairs = pa.array(left.astype(np.int64) * len(vocabulary) + right).dictionary_encode().indices.to_numpy()
    columns: Columns = {}
    for side, neighbours, at_edge in [
        ("left", left, is_edge[left]),
        ("right", right, is_edge[right]),
        ("pair", pairs, is_edge[left] | is_edge[right]),
    ]:
        distinct, times = np.unique(_pack(ngrams, neighbours)[~at_edge], return_counts=True)
        owners, _ = _unpack(distinct)
        # An edge is a new neighbour each time, as anything could stand there.
        edges = np.bincount(ngrams[at_edge], minlength=count)
        columns[f"{side}_variety"] = np.bincount(owners, minlength=count) + edges
        # Whole numbers add up the same in any order, so the entropy does not depend on the sharding.
        whole_terms = np.round(times * np.log(times) * _ENTROPY_UNITS)
        sum_of_terms = np.bincount(owners, whole_terms, count) / _ENTROPY_UNITS
        columns[f"{side}_entropy"] = np.maximum(np.log(frequency) - sum_of_terms / frequency, 0)
        if side != "pair":
            commonest = np.zeros(count, np.int64)
            np.maximum.at(commonest, owners, times)
            columns[f"{side}_commonest"] = commonest
            # A grid with a row for each n-gram and a column for each class of neighbour.
            cells = ngrams * len(WordClass) + word_classes[neighbours]
            grid = np.bincount(cells, minlength=count * len(WordClass))
            columns[f"{side}_classes"] = list_array(grid, np.full(count, len(WordClass)))
    return columns


def _occurrences(ngrams: np.ndarray, occurrences: np.ndarray, rows: pa.Table) -> Columns:
    """Each n-gram's number of documents, and its first sentence in the first few. `occurrences` index `rows`."""
    # `rows` is in document order, so this puts each n-gram's occurrences in that order.
    _, occurrences = _unpack(np.sort(_pack(ngrams, occurrences)))
    documents = rows["document"].to_numpy()[occurrences]
    opens_document = np.ones(len(ngrams), bool)
    opens_document[1:] = (ngrams[1:] != ngrams[:-1]) | (documents[1:] != documents[:-1])
    one_in_each_document = occurrences[opens_document]
    document_counts = np.bincount(ngrams[opens_document])
    firsts, shown = running_total(document_counts)[:-1], np.minimum(document_counts, EXAMPLES)
    examples = one_in_each_document[ranges(firsts, shown)]
    return {
        "documents": document_counts,
        "example_documents": list_array(rows["doc_id"].take(examples).cast(pa.string()).combine_chunks(), shown),
        "example_sentences": list_array(rows["index"].to_numpy()[examples], shown),
        "batch": rows["batch"].to_numpy()[one_in_each_document[firsts]],
    }
