import math
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsheg.models.mwe.mining import frequent_totals
from tsheg.models.mwe.nagao import count_ngrams
from tsheg.models.mwe.pairs import Totals, count_pairs
from tsheg.models.mwe.stream import WordStream, word_hashes
from tsheg.models.mwe.suffixes import BLOCK, _by_byte, _from_bytes, suffix_blocks
from tsheg.settings import ExpressionSettings
from tsheg.text.pieces import Pieces
from tsheg.text.tibetan import TIBETAN

WORDS = ["ཀ་", "ཁ་", "ཅ་"]
SENTENCES = st.lists(st.lists(st.sampled_from([*WORDS * 4, "།", "༡་"]), max_size=14), min_size=1, max_size=14)


def brute_force(sentences, min_frequency, max_words, margin):
    """Two sentences make a document. Each edge is a neighbour of its own."""
    found = defaultdict(list)
    for number, words in enumerate(sentences):
        padded = [object() if word == "།" else word for word in ["།", *words, "།"]]
        for start in range(1, len(padded)):
            for end in range(start + 2, min(start + max_words, len(padded) - 1) + 1):
                if set(padded[start:end]) <= set(WORDS):
                    found[tuple(padded[start:end])].append((padded[start - 1], padded[end], number))
    result = {}
    for ngram, places in found.items():
        if (count := len(places)) >= min_frequency:
            row = {"frequency": count, "documents": len({place[2] // 2 for place in places})}
            firsts = sorted({str(place[2] // 2): place[2] % 2 for place in reversed(places)}.items())[:3]
            row["example_documents"], row["example_sentences"] = map(list, zip(*firsts, strict=True))
            sides = {"left": slice(0, 1), "right": slice(1, 2), "pair": slice(0, 2)}
            for side, part in sides.items():
                neighbours = Counter(place[part] for place in places)
                row[f"{side}_variety"] = len(neighbours)
                entropy = -sum(times / count * math.log(times / count) for times in neighbours.values())
                row[f"{side}_entropy"] = pytest.approx(entropy, abs=1e-5)
            longer = Counter((side, place[side]) for place in places for side in (0, 1) if isinstance(place[side], str))
            row["is_piece"] = any(count - times <= margin * count for times in longer.values())
            result[tuple(word_hashes([word[:-1] for word in ngram], TIBETAN).tolist())] = row
    return result


@pytest.mark.parametrize(("shards", "partitions"), [(1, 1), (3, 4)])
@given(SENTENCES, st.integers(2, 4), st.integers(2, 5), st.sampled_from([0, 0.3]))
def test_counts_reduction_and_contexts_equal_brute_force(
    shards, partitions, sentences, min_frequency, max_words, margin
):
    settings = ExpressionSettings(min_frequency=min_frequency, max_words=max_words)
    numbers = [np.array([n for n in range(len(sentences)) if n // 2 % shards == shard], int) for shard in range(shards)]
    streams = [WordStream.of(Pieces.of(sentences[n] for n in shard), TIBETAN) for shard in numbers]
    totals = Totals.from_table(frequent_totals(pa.concat_tables(map(count_pairs, streams)), settings))
    buckets = [[BLOCK.empty_table()] for _ in range(partitions)]
    for stream, ns in zip(streams, numbers, strict=True):
        places = pa.table({"doc_id": (ns // 2).astype(str), "index": ns % 2})
        for bucket, block in suffix_blocks(stream, places, totals, min_frequency, max_words, partitions):
            buckets[bucket].append(block)
    counted = [
        row for each in buckets for row in count_ngrams(pa.concat_tables(each), min_frequency, margin).to_pylist()
    ]
    expected = brute_force(sentences, min_frequency, max_words, margin)
    assert len(counted) == len(expected)
    for row in counted:
        wanted = expected[tuple(row["words"])]
        assert {name: row[name] for name in wanted} == wanted


def test_coupling_follows_the_formula():
    stream = WordStream.of(Pieces.of([["ཀ་", "ཁ་"]] * 3 + [["ཅ་", "ཆ་"]] * 2 + [["ཅ་"], ["ཆ་"], ["ཇ་"]]), TIBETAN)
    first, second = (word_hashes(words, TIBETAN) for words in ("ཀཅ", "ཁཆ"))

    def m(joint, x, y):
        return joint / 8 * math.log(8 * joint / (x * y))

    entropy = -2 * (3 / 8 * math.log(3 / 8) + 5 / 8 * math.log(5 / 8))
    partly = (m(2, 3, 3) + m(4, 5, 5) - 2 * m(1, 3, 5)) / entropy
    assert Totals.from_table(count_pairs(stream)).coupling(first, second) == pytest.approx([0.5, partly])


@pytest.mark.parametrize("count", [1, 257, 65_536, 65_537, 300_000])
def test_numbers_of_any_size_survive_packing(count):
    numbers = np.arange(count, dtype=np.int32)
    assert np.array_equal(_from_bytes(_by_byte(numbers), count), numbers)


@given(SENTENCES)
def test_words_and_pairs_are_counted_as_plainly(sentences):
    expected = defaultdict(lambda: [0, set(), 0, 0])
    for number, words in enumerate(sentences):
        for before, word, after in zip(["།", *words], words, [*words[1:], "།"], strict=False):
            for key in [(), (word,), (word, after)][: (word in WORDS) * (2 + (after in WORDS))]:
                expected[key][0] += 1
                expected[key][1].add(number)
                expected[key][2] += len(key) == 1 and before == "།"
                expected[key][3] += len(key) == 1 and after == "།"
    counted = count_pairs(WordStream.of(Pieces.of(sentences), TIBETAN)).drop_columns("key").to_pylist()
    plain = [(count, len(numbers), opens, closes) for count, numbers, opens, closes in expected.values()]
    assert sorted(tuple(row.values()) for row in counted if row["count"]) == sorted(plain)
