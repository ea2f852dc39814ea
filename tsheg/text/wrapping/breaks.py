"""A line break with the lines on either side, and what their ends say about it."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from tsheg.text import tibetan

TIBETAN = re.compile("[ཀ-ྼ]")
THAI = re.compile("[ก-๎]")
SHADS = tuple(tibetan.SHADS)
TSHEGS = ("་", "༌")
STROKE = re.compile("[ཀགཤ][ིེོུ]?$")
CANNOT_BEGIN = re.compile("[་༌\u0f71-\u0f84\u0f8d-\u0fbc\u0e30-\u0e3a\u0e47-\u0e4e]")
_FIRST_UNIT = re.compile(r"[^\s་༌]{0,20}[་༌]?")
# Lines of one width differ by this share, as letters differ in width.
SLACK = 0.2


class End(Enum):
    """How a line ends, given the next."""

    CLOSED = auto()  # with punctuation, as a paragraph may
    OPEN = auto()  # with a letter, as a heading may
    CUT = auto()  # inside a phrase


@dataclass(frozen=True)
class Break:
    number: int
    line: str
    following: str
    end: End

    @property
    def reach(self) -> int:
        """The line's length with the next word or syllable. A wrapper broke it because that was too long."""
        return len(self.line) + 1 + _FIRST_UNIT.match(self.following).end()  # type: ignore[union-attr]

    @property
    def reach_by_phrase(self) -> int:
        """The same for a wrapper that breaks only at spaces, which in Tibetan come after phrases."""
        return len(self.line) + 1 + len(self.following.partition(" ")[0])


def end_of(line: str, following: str) -> End:
    last = line[-1]
    # A row of tshegs is an ellipsis.
    if line.endswith("་་") or following.startswith("་་"):
        return End.CLOSED
    if last in TSHEGS or CANNOT_BEGIN.match(following):
        return End.CUT
    if TIBETAN.match(last):
        return End.CUT if following.startswith(SHADS) else End.CLOSED if STROKE.search(line[-2:]) else End.OPEN
    if following[0].islower() and (last.isalnum() or last in "-\xad"):
        return End.CUT
    return End.OPEN if last.isalnum() or last in ",-" or THAI.match(last) else End.CLOSED


def indent_of(line: str) -> int:
    return len(line.expandtabs().replace("\u3000", "  ")) - len(line.lstrip())
