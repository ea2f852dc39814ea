"""The two rule bases of Wang et al. 2020, which correct a classifier's decision at a space."""

from collections.abc import Callable
from dataclasses import dataclass

from tsheg.text.thai import TITLES

_QUESTION_WORDS = ("หรือ", "ไหม", "มั้ย", "หรือไม่", "หรือเปล่า")
_FINAL_PARTICLES = ("จ้ะ", "จ๊ะ", "ค่ะ", "คะ", "ครับ", "นะ", "น่ะ", "เถอะ")
_QUOTES, _MATHEMATICAL = ('"', "“", "”", "'", "‘", "’"), tuple("+-×÷*/=<>±%")
_CLASSIFIER_TAGS = ("CMTR", "CNIT", "CLTV", "CFQC")


@dataclass(frozen=True)
class Space:
    """The words on its two sides, with their ORCHID tags."""

    before: str
    after: str
    tag_before: str = ""
    tag_after: str = ""


Rule = Callable[[Space], bool]

# The paper words B2 to B7 as "before or after". Each is narrowed to the side on which a sentence cannot end: one
# may end in a bracket, a number or ๆ, and the next may open with a quote or a number.
NO_BREAK: dict[str, Rule] = {
    "B1 comma": lambda space: space.before.endswith(","),
    "B2 quote": lambda space: space.before in ("“", "‘") or space.after in ("”", "’"),
    "B3 bracket": lambda space: space.before == "(" or space.after == ")",
    "B4 repetition mark": lambda space: space.after.startswith("ๆ"),
    "B5 mathematical symbol": lambda space: space.before in _MATHEMATICAL[:-1] or space.after in _MATHEMATICAL[2:],
    "B6 number": lambda space: space.before[:1].isdigit() and space.after[:1].isdigit(),
    "B7 classifier": lambda space: space.tag_after in _CLASSIFIER_TAGS and space.before[:1].isdigit(),
    "B8 abbreviation mark": lambda space: space.after.startswith("ฯ") and space.after != "ฯพณฯ",
    "B9 title": lambda space: space.before in TITLES,
}
BREAK: dict[str, Rule] = {
    # A full stop in Thai nearly always closes an abbreviation or a list number.
    "A1 final mark": lambda space: space.before in ("?", "!"),
    # After a space, หรือ is "or".
    "A2 question word": lambda space: space.before in _QUESTION_WORDS[1:] and space.after not in ("?", "หรือ", "และ"),
    "A3 final particle": lambda space: space.before in _FINAL_PARTICLES and space.after not in (*_QUOTES, "?", "!"),
}


def correct(space: Space, is_break: bool) -> bool:
    """Rule base B vetoes a break, then rule base A adds one."""
    if is_break and not any(rule(space) for rule in NO_BREAK.values()):
        return True
    return any(rule(space) for rule in BREAK.values())
