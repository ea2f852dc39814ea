"""The rule bank of rules.toml, and the facts about a chunk that it and the learned rules go by."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from tsheg.models.roles.chunks import Run
from tsheg.models.roles.transformations import Rule
from tsheg.text.tibetan import TSHEG
from tsheg.text.tibetan_grammar import fused_particle

NO_CHUNK = "none"
_BANK = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
_RIGHT, _LEFT, _NEVER = (frozenset(_BANK["boundaries"][side].split()) for side in ("right", "left", "never"))
_MARKERS, _VERBS = (
    {word: name for name, words in _BANK[kind].items() for word in words.split()} for kind in ("markers", "verbs")
)
ROLE_RULES: list[Rule] = [
    {"from": role, "if": {name: rule[name] for name in ("marker", "verb") if name in rule}, "to": rule["to"]}
    for rule in _BANK["rules"]["roles"]
    for role in rule["from"].split()
]


def with_edges_mended(runs: Sequence[Run], keys: Sequence[str]) -> Iterator[Run]:
    """`keys` are those of the sentence's tokens."""
    for run in runs:
        if run.first < run.last and keys[run.first] in _LEFT:
            run = run._replace(first=run.first + 1)
        if run.first < run.last and keys[run.last] in _RIGHT:
            run = run._replace(last=run.last - 1, is_cut=False)
        if TSHEG.join(keys[run.first : run.last + 1]) not in _NEVER:
            yield run


def facts_of(runs: Sequence[Run], keys: Sequence[str]) -> Iterator[dict[str, str]]:
    """For each of a sentence's chunks: its marker, verb and last syllable, and the roles beside it in its clause."""
    for number, run in enumerate(runs):
        marker = "-" + fused_particle(keys[run.last]) if run.is_cut else keys[run.last + 1]
        before, after = runs[max(number - 1, 0)], runs[min(number + 1, len(runs) - 1)]
        yield {
            "marker": _MARKERS.get(marker, ""),
            "verb": _VERBS.get(keys[run.verb], keys[run.verb]),
            "last": keys[run.last],
            "before": before.role if before is not run and before.verb == run.verb else NO_CHUNK,
            "after": after.role if after is not run and after.verb == run.verb else NO_CHUNK,
        }
