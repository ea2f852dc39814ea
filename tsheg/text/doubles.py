"""Paragraphs that a scraper wrote twice. An author repeats short lines, verse and mantras, so those stay."""

import re
from collections import Counter

import numpy as np

from tsheg.text.language import Kind
from tsheg.text.paragraphs import Paragraphs
from tsheg.text.reasons import DUPLICATE

# A formula, such as a medicine's dose, may recur further on. Directly after itself it is a slip.
_SHORTEST_ANYWHERE, _SHORTEST_IN_A_ROW = 40, 20
_LONGEST_VERSE_LINE = 21
# Long vowels, nasals, aspirated stacks and the stack of "vajra", which Tibetan words lack.
_SANSKRIT = re.compile("[\u0f71\u0f7e\u0f7f\u0f82\u0f83]|(?<!ལ)\u0fb7|ཛྲ|[ཊ-ཎཥ]")
_SANSKRIT_IN_A_MANTRA = 0.25


def remove_doubles(paragraphs: Paragraphs, is_open: np.ndarray) -> None:
    """`is_open` says which paragraphs may be touched."""
    tokens, lengths = paragraphs.tokens, paragraphs.lengths
    last_seen: dict[tuple[int, bytes], int] = {}
    doubles = set()
    for number in np.flatnonzero(is_open & (lengths >= _SHORTEST_IN_A_ROW)).tolist():
        start, end = paragraphs.starts[number], paragraphs.ends[number]
        key = int(paragraphs.owners[number]), tokens.words_between(start, end).tobytes()
        earlier, last_seen[key] = last_seen.get(key), number
        if earlier is None or _is_verse(tokens.kinds[start:end]) or _is_mantra(paragraphs, number):
            continue
        # A shorter paragraph also goes as part of a doubled block.
        if lengths[number] >= _SHORTEST_ANYWHERE or earlier == number - 1 or number - 1 in doubles:
            doubles.add(number)
            paragraphs.remove(number, DUPLICATE, "it stands earlier in the document")


def _is_verse(kinds: np.ndarray) -> bool:
    """Whether most of its clauses have one number of syllables."""
    clause_of_word = np.cumsum(kinds == Kind.MARK)[kinds >= Kind.NUMBER]
    clause_lengths = Counter(clause_of_word.tolist()).values()
    ((metre, lines),) = Counter(clause_lengths).most_common(1)
    return metre <= _LONGEST_VERSE_LINE and lines >= max(2, 0.7 * len(clause_lengths))


def _is_mantra(paragraphs: Paragraphs, number: int) -> bool:
    text = paragraphs.text(number)
    return len(_SANSKRIT.findall(text)) > _SANSKRIT_IN_A_MANTRA * text.count("་")
