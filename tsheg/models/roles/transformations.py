"""Transformation-based learning: rules that correct a CRF, learned from its errors on text it has not seen."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

Facts = Mapping[str, str]
Rule = dict[str, Any]
"""`from` one label `to` another, `if` these facts hold; with its `gain` in training."""
_MIN_GAIN, _MIN_PRECISION, _MOST_RULES = 9, 0.75, 100


def apply(rules: Sequence[Rule], label: str, facts: Facts) -> str:
    for rule in rules:
        if label == rule["from"] and rule["if"].items() <= facts.items():
            label = rule["to"]
    return label


def learn(cases: Sequence[tuple[str, str, Facts]]) -> list[Rule]:
    """From (guess, truth, facts), take again and again the rule that mends the most beyond what it breaks."""
    guesses = [guess for guess, _, _ in cases]
    conditions = [
        [each for size in (1, 2, 3) for each in itertools.combinations(facts.items(), size)] for _, _, facts in cases
    ]
    rules: list[Rule] = []
    while len(rules) < _MOST_RULES:
        mended: Counter[tuple] = Counter()
        broken: Counter[tuple] = Counter()
        for guess, (_, truth, _), options in zip(guesses, cases, conditions, strict=True):
            if guess == truth:
                broken.update((guess, condition) for condition in options)
            else:
                mended.update((guess, condition, truth) for condition in options)
        gains = {
            rule: count - broken[rule[:2]]
            for rule, count in mended.items()
            if count >= _MIN_PRECISION * (count + broken[rule[:2]])
        }
        best = max(gains, key=lambda rule: (gains[rule], -len(rule[1])), default=None)
        if best is None or gains[best] < _MIN_GAIN:
            break
        rules.append({"from": best[0], "if": dict(best[1]), "to": best[2], "gain": gains[best]})
        guesses = [apply(rules[-1:], guess, facts) for guess, (_, _, facts) in zip(guesses, cases, strict=True)]
    return rules
