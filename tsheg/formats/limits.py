"""How large, deep and compressed an input may be. docs/limits.md states these to users."""

from collections.abc import Iterable, Iterator

from tsheg.formats.damage import Damage

LONGEST_FIELD = 4096
"""Characters of an id, URL, title or date."""
DEEPEST_JSON = 100
DEEPEST_ARCHIVE = 4
LARGEST_JSON_VALUE = 8
"""Times input.max_record_bytes. A value cannot be skipped without parsing it, so an oversized one is held."""
LARGEST_XML = 128 << 20
"""Bytes of a feed, or of the markup in a .docx. Their parsers hold all of it."""
LARGEST_IN_MEMORY = 1 << 30
"""Bytes of a Parquet or .docx file that must be held because its source cannot seek."""
FREE_EXPANSION = 64 << 20
LARGEST_EXPANSION = 500
BYTES_OF_A_ROW = 200
"""What even an empty record costs the later stages. It counts as expansion."""


def check_expansion(stored: int, unpacked: int) -> None:
    if unpacked > FREE_EXPANSION + LARGEST_EXPANSION * stored:
        raise Damage("too_expanded", f"it unpacks to over {LARGEST_EXPANSION} times its size")


class Expansion:
    """How far one input file has unpacked so far, with all the files inside it."""

    def __init__(self) -> None:
        self.stored = 0
        self.unpacked = 0

    def add(self, unpacked: int) -> None:
        self.unpacked += unpacked
        check_expansion(self.stored, self.unpacked)

    def count_stored(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.stored += len(chunk)
            yield chunk
