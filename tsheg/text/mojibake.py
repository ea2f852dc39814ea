"""UTF-8 that was read in another encoding: how much of a text it is, and its repair."""

import re

# UTF-8 read as Latin-1, Windows-1252 or GBK, and bytes that a decoder gave up on.
_LATIN_STARTS, _GBK_STARTS = "ÃÅÄÈ", "嗉嘟嗑"
GARBLED_STARTS = f"à{_LATIN_STARTS}{_GBK_STARTS}\ufffd"
_GARBLED = re.compile(f"à[¼½¾¸¹].?|[{_LATIN_STARTS}][\xa1-\xbfŸžœ™›]|[{_GBK_STARTS}].?|\ufffd")
# What the first byte of a Tibetan, Thai or accented letter, or of a quote, becomes in the encodings that ftfy undoes.
_FIRST_BYTES = "àÃÅÄÈâÂŕĂ\u0430\u03b1‡√├"
_SUSPECT = re.compile(f"[{_FIRST_BYTES}][^\0-\x7f]")


def garbled_characters(text: str) -> int:
    return sum(map(len, _GARBLED.findall(text)))


def repair_mojibake(text: str) -> str:
    """Undo it wherever every byte is still there. Nothing is guessed."""
    # ftfy's own search is slow, and most texts have none of these.
    if not any(character in text for character in _FIRST_BYTES):
        return text
    return "\n".join(_repair(line) if _SUSPECT.search(line) else line for line in text.split("\n"))


def _repair(line: str) -> str:
    import ftfy

    return ftfy.fix_encoding(line, restore_byte_a0=False, replace_lossy_sequences=False, fix_c1_controls=False)
