"""Where a corpus's expressions stand in its sentences."""

import numpy as np
import pyarrow as pa

from tsheg.formats.corpus import SPANS
from tsheg.models.mwe.stream import FUSED_MARK, WordStream, spell


def mark_spans(stream: WordStream, sentences: list[str], expressions: pa.Table) -> pa.Array:
    """Each sentence's spans, in characters. They do not overlap: from the left, the longest expression wins."""
    # A user's own list may end its words with a tsheg, which their names in the stream lack.
    joiner = stream.language.joiner
    known = {
        tuple(word.strip().removesuffix(joiner) for word in words): text.strip().removesuffix(joiner)
        for words, text in zip(expressions["words"].to_pylist(), expressions["text"].to_pylist(), strict=True)
    }
    openings = {words[:size] for words in known for size in range(1, len(words) + 1)}
    plain = [name.removeprefix(FUSED_MARK) for name in stream.names]
    ids, rows, starts = stream.ids.tolist(), stream.sentences.tolist(), stream.starts.tolist()
    spans: list[list[tuple[int, int]]] = [[] for _ in sentences]
    free_from = 0
    for first in np.flatnonzero(np.array([(name,) in openings for name in plain])[stream.ids]).tolist():
        words: tuple[str, ...] = (plain[ids[first]],)
        last = first
        while first >= free_from and (words := (*words, plain[ids[first + len(words)]])) in openings:
            names = [stream.names[at] for at in ids[first : first + len(words)]]
            if words in known and known[words] == spell(names, stream.language):
                last = first + len(words) - 1
        if last > first:
            sentence, final = sentences[rows[first]], plain[ids[last]]
            end = starts[last]
            # Letter by letter, since the text may double a tsheg that the word's name has once.
            for letter in final:
                end = sentence.index(letter, end) + 1
            spans[rows[first]].append((starts[first], end))
            free_from = last + 1
    return pa.array(spans, SPANS.type)
