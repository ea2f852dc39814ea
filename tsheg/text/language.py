"""What a language gives the rest of the package."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum


class Kind(IntEnum):
    """The class of a token."""

    BREAK = 0  # a line break, or the edge of a text
    PUNCTUATION = 1
    MARK = 2  # may end a sentence; holds its closing quotes
    NUMBER = 3
    FOREIGN = 4  # letters of another script
    NATIVE = 5  # a syllable or word of the language's script


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    name: str
    tokenise: Callable[[str], list[str]]
    """Tokens with their trailing space, whose lengths tile a text that starts with a line break."""
    describe: Callable[[str], tuple[Kind, str]]
    """A token's kind and its key, which spelling and spacing variants share."""
    normalise: Callable[[str], str]
    is_well_formed: Callable[[str], bool]
    """Whether the key of a native token can be a real syllable or word."""
    shingle_size: int
    """Tokens in a shingle, for near-duplicates."""
