"""Where in the text a chunk starts and ends."""

import re
from functools import lru_cache

from tsheg.text.tibetan import TIBETAN, TSHEG
from tsheg.text.tibetan_grammar import fused_particle
from tsheg.text.unicode import INVISIBLE

_FILLER = re.compile(f"[{TSHEG}༌\\s{INVISIBLE}]*$")
_PAIRS = dict(zip("“‘《〈«(（༼[", "”’》〉»)）༽]", strict=True))
_PAIRED = re.compile(f"[{re.escape(''.join([*_PAIRS, *_PAIRS.values()]))}]")
_LONGEST_SYLLABLE = 64


@lru_cache(maxsize=1 << 16)
def letters_end(spelling: str, is_cut: bool) -> int:
    """Where in a token a chunk ends: before its tsheg and space, and if `is_cut` before its fused marker too."""
    particle = fused_particle(TIBETAN.key_of(spelling)) if is_cut else ""
    if particle and spelling.rfind(particle) > 0:
        return spelling.rfind(particle)
    return len(spelling) - len(_FILLER.search(spelling[-_LONGEST_SYLLABLE:])[0])  # type: ignore[index]


def with_pairs_whole(text: str, start: int, end: int) -> tuple[int, int]:
    """A chunk that holds one half of a pair of quotes or brackets takes the other, if that stands next to it."""
    if not _PAIRED.search(text, start, end):
        return start, end
    for opener, closer in _PAIRS.items():
        unclosed = text.count(opener, start, end) - text.count(closer, start, end)
        if unclosed < 0 and text.endswith(opener, 0, start):
            start -= 1
        elif unclosed > 0 and (rest := re.match(f"[{TSHEG}༌། ]*{re.escape(closer)}", text[end : end + 4])):
            end += rest.end()
    return start, end
