"""Wang et al.'s Tables 6 and 8 under their protocol: gold words and tags, 9:1, paragraph ends counted.

python benchmarks/thai_paper.py
"""

from collections import Counter

import numpy as np
from shared_data import DATA, print_table, rows

from tsheg.models.boundaries.thai_maxent import Tagged, fit, predict, space_at, space_features
from tsheg.text.thai_rules import BREAK, NO_BREAK, Space, correct

Passage = tuple[Tagged, list[int], list[bool]]
"""Words, the places of their spaces, and which of those end a sentence."""


def passage(sentences: list, as_ring: bool) -> Passage:
    """The paper reads a paragraph as a ring, so that its last space looks like any other and has a right side."""
    words = [(word if word.strip() else " ", tag) for sentence in sentences for word, tag in sentence]
    ends = set(np.cumsum([len(sentence) for sentence in sentences]) - 1)
    spaces = [at for at, (word, _) in enumerate(words) if word == " " and at]
    margin = words * (1 + 6 // len(words)) if as_ring else [("¶", "EDGE")] * 3
    return margin + words + margin, [len(margin) + at for at in spaces], [at in ends for at in spaces]


def features(passages: list[Passage], with_words: bool) -> list[list[str]]:
    return [row for words, spaces, _ in passages for row in space_features(words, spaces, with_words)]


def ngram_baseline(train: list[Passage], labels: np.ndarray, test: list[Passage]) -> np.ndarray:
    """The likelier label between the two tags, by trigram counts."""

    def contexts(passages: list[Passage]) -> list[tuple[str, str]]:
        return [(words[at - 1][1], words[at + 1][1]) for words, spaces, _ in passages for at in spaces]

    counts = Counter(zip(contexts(train), labels.tolist(), strict=True))
    return np.array([counts[context, True] > counts[context, False] for context in contexts(test)])


def as_printed(space: Space, is_break: bool) -> bool:
    """The rule bases read literally: B on both sides of the space, and A after every full stop."""
    marks = set('"“”()ๆ+-×÷*/=<>')
    sides = [(space.before, space.tag_before), (space.after, space.tag_after)]
    vetoed = any(word in marks or word[:1].isdigit() or tag in ("CMTR", "CNIT") for word, tag in sides)
    vetoed |= space.before.endswith("ฯ") or any(rule(space) for rule in NO_BREAK.values())
    added = space.before.endswith((".", "หรือ")) or any(rule(space) for rule in BREAK.values())
    return (is_break and not vetoed) or added


def compare(paragraphs: list, is_held_out: list[bool], as_ring: bool) -> None:
    train, test = (
        [passage(each, as_ring) for each, held in zip(paragraphs, is_held_out, strict=True) if held == wanted]
        for wanted in (False, True)
    )
    labels, truth = (np.array([label for _, _, each in passages for label in each]) for passages in (train, test))
    spaces = [space_at(words, at) for words, places, _ in test for at in places]
    guesses = {"Tag trigrams": ngram_baseline(train, labels, test)}
    for name, with_words in (("Maximum entropy, tags", False), ("Maximum entropy, tags and words", True)):
        guesses[name] = predict(fit(features(train, with_words), labels), features(test, with_words)) > 0.5

    def cell(guess: np.ndarray) -> str:
        shares = [np.mean(guess == truth), np.mean(guess & ~truth), np.mean(guess[truth])]
        return " / ".join(f"{100 * share:.2f}" for share in shares)

    body = [
        [name, cell(guess), *(cell(np.array(list(map(rules, spaces, guess)), bool)) for rules in (as_printed, correct))]
        for name, guess in guesses.items()
    ]
    print(f"{len(truth)} spaces, {truth.sum()} breaks. Space-correct / false-break / sb-recall")
    print_table(["Method", "No rules", "Rules as printed", "Rules as shipped"], body)


def main() -> None:
    documents = rows(DATA / "sentences/th/orchid.tagged.jsonl.gz")
    paragraphs = [paragraph for row in documents for paragraph in row["paragraphs"]]
    by_paragraph = [number % 10 == 9 for number in range(len(paragraphs))]
    by_document = [number % 10 == 9 for number, row in enumerate(documents) for _ in row["paragraphs"]]
    print("Every tenth paragraph, as a ring")
    compare(paragraphs, by_paragraph, as_ring=True)
    print("Every tenth paragraph, with its edges visible")
    compare(paragraphs, by_paragraph, as_ring=False)
    print("Every tenth document, with the paragraphs' edges visible")
    compare(paragraphs, by_document, as_ring=False)


if __name__ == "__main__":
    main()
