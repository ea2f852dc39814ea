"""The rule bank of rules.toml: where a chunk starts and ends, and which role its marker gives it."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tsheg.models.roles.clauses import Clause, coarse

_BANK = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
CLASSES = {name: frozenset(words.split()) for name, words in _BANK["classes"].items()}
_ROLE_RULES = [
    (
        rule["role"],
        {
            condition: {word for name in names.split() for word in CLASSES.get(name, [name])}
            for condition, names in rule.items()
            if condition != "role"
        },
    )
    for rule in _BANK["rules"]["roles"]
]
_LONGEST_SIDE = 40


@lru_cache(maxsize=1024)
def _is(kind: str, tag: str) -> bool:
    return any(f"{coarse(tag)}.".startswith(f"{name}.") for name in _BANK["boundaries"][kind])


def _is_inside(clause: Clause, at: int) -> bool:
    tag = clause[at].tag
    if _is("exceptions", tag):
        return 0 < at < len(clause) - 1 and not any(_is_outside(clause[at + step].tag) for step in (-1, 1))
    return not _is_outside(tag)


def _is_outside(tag: str) -> bool:
    return _is("right", tag) or _is("both", tag)


@dataclass(frozen=True)
class Phrase:
    first: int
    last: int
    marker: str


def phrase_around(clause: Clause, head: int, verb: int, other_heads: Collection[int] = ()) -> Phrase:
    """The words that belong with `head`, short of the verb and of other chunks' heads, and the marker after them."""
    first = last = head
    while first > max(head - _LONGEST_SIDE, 0) and first - 1 not in other_heads and _is_inside(clause, first - 1):
        if _is("left", clause[first].tag) and not _is("exceptions", clause[first - 1].tag):
            break
        first -= 1
    while last + 1 < verb and last + 1 not in other_heads and _is_inside(clause, last + 1):
        if _is("left", clause[last + 1].tag) and not _is("exceptions", clause[last].tag):
            break
        last += 1
    if any(other == last + 1 for other in other_heads):
        # What stands between two heads modifies the second, but for the first's own determiners.
        last = head
        while last + 1 not in other_heads and clause[last + 1].tag.startswith(("d.", "adj", "num")):
            last += 1
    if first - 1 in other_heads:
        while first < head and clause[first].tag.startswith(("d.", "adj", "num", "case")):
            first += 1
    has_marker = last + 1 < len(clause) and clause[last + 1].tag.startswith(("case", "cl.focus", "cv"))
    return Phrase(first, last, clause[last + 1].form if has_marker else "")


def role_of(relation: str, clause: Clause, head: int, verb: int) -> str | None:
    """None for a relation that is no role, such as the noun of a light verb."""
    phrase = phrase_around(clause, head, verb)
    last = clause[phrase.last]
    facts = {
        "relation": {relation},
        "marker": {phrase.marker},
        "verb": {clause[verb].stem},
        "word": {clause[head].form, last.form, *last.syllables[-1:]},
        "tag": {coarse(clause[head].tag)},
    }
    return next((role for role, rule in _ROLE_RULES if all(facts[name] & rule[name] for name in rule)), None)


def topic_before(clause: Clause, complement: int) -> int | None:
    """The word that ནི marks as a copula's subject. The corpora label only the complement, so this cannot be learned."""
    for at in reversed(range(max(complement - _LONGEST_SIDE, 1), complement)):
        if clause[at].form == "ནི":
            return at - 1
    return None
