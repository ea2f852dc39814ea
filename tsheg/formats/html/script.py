"""Whether a page can hold a language at all. Most pages of a general crawl need never be parsed."""

import re

import numpy as np

from tsheg.text.language import Language

_LONGEST_REFERENCE = 16
# The scripts that are looked for have three digits in hexadecimal, and four in decimal.
_REFERENCE = re.compile(r"&#(?:[xX]0*+([\da-fA-F]{3})(?![\da-fA-F])|0*+(\d{4})(?!\d))", re.ASCII)


def script_rejection(page: str, language: Language) -> tuple[str, str] | None:
    """A reason and its detail, for a page with no character of the language's script."""
    block = language.unicode_block
    if block is None:
        return None
    # Searching an array is ten times as fast as a regular expression.
    units = np.frombuffer(page.encode("utf-16-le", "surrogatepass"), "<u2")
    if _has_characters(units, block) or _has_references(units, block) or _has_garbled(page, block):
        return None
    return "wrong_script", f"the page has no character of the {language.script} script"


def _has_characters(units: np.ndarray, block: range) -> bool:
    # A unit below the block wraps around to a large number.
    return (units - np.uint16(block.start)).min(initial=len(block)) < len(block)


def _has_references(units: np.ndarray, block: range) -> bool:
    ampersands = np.flatnonzero(units[:-1] == ord("&"))
    starts = ampersands[units[ampersands + 1] == ord("#")]
    if not len(starts):
        return False
    # What follows each of them is put into one short string.
    following = np.append(units, np.zeros(_LONGEST_REFERENCE, "<u2"))[starts[:, None] + np.arange(_LONGEST_REFERENCE)]
    references = set(_REFERENCE.findall(following.tobytes().decode("utf-16-le", "replace")))
    return any((int(hexadecimal, 16) if hexadecimal else int(decimal)) in block for hexadecimal, decimal in references)


def _has_garbled(page: str, block: range) -> bool:
    """UTF-8 that was read in another encoding. Such a page must get the reason that says what to mend."""
    common_letter = chr(block.start + 0x40).encode()
    garbled_starts = (common_letter[:2].decode(codec) for codec in ("cp1252", "gbk"))
    # One character is found many times faster than two.
    return any(garbled[-1] in page and garbled in page for garbled in garbled_starts)
