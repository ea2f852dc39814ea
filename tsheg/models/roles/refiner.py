"""The segmenter's words, cut finer where its corpus leaves a marker, a negation or a verb inside another word."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tokens import Tokens, cut

_END = r"[་༌]*\s*$"
_NOMINAL = r"(?:་(?:པ|བ|རྒྱུ|མཁན))?"
_VERBS = "བྱེད|བྱས|གནང|བཏང|གཏོང|ཞུས|མཛད|བརྒྱབ|བྱུང|ཡིན|རེད|ཡོད|འདུག|སོང|ཐུབ|དགོས|ཆོག|ཟིན|མྱོང|སྲིད|འདོད|ཤེས|ནུས|མཐོང|ཡོང|འགྲོ"
# Each matches the part before a cut.
_CUTS = [
    re.compile(f"(?:.*་)?ཚོ(?=[སར]{_END})"),
    re.compile(f"(?:ཁོ|མོ|ང|འདི|དེ)(?=ས{_END})|(?:ཁོ|འདི|དེ)(?=ར{_END})"),
    re.compile(f".*[^་](?=འི{_END})"),
    re.compile(f"(?:.*་)?(?:མ|མི)་(?=(?:{_VERBS}){_NOMINAL}{_END})"),
    re.compile(f"(?:[^་]+་){{2,}}(?=(?:བྱེད|བྱས|གནང|བཏང|གཏོང|ཞུས|མཛད){_NOMINAL}{_END})"),
    re.compile(f".+་(?=(?:འདུག|རེད){_END})"),
]


@lru_cache(maxsize=1 << 16)
def refine(word: str) -> tuple[str, ...]:
    if len(word) > 100:
        return (word,)
    return tuple(cut(word, sorted({found.end() for pattern in _CUTS if (found := pattern.match(word))})))


def fine_words(segmenter: Segmenter, texts: Sequence[str], tokens: Tokens | None = None) -> list[list[str]]:
    return [[piece for word in words for piece in refine(word)] for words in segmenter.words(texts, tokens)]
