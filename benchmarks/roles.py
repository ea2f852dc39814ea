"""The role labeller on the test set, for each role, and Long and Li's three models beside it.

python benchmarks/roles.py        # trains many CRFs: about 10 minutes
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from shared_data import DATA, print_table, training_module

from tsheg.models.folder import ROLES, ModelFolder
from tsheg.models.roles import chunks, tagger
from tsheg.models.roles.annotated import read_annotated
from tsheg.models.roles.evaluation import score_chunks
from tsheg.models.roles.folded import network_weights
from tsheg.models.roles.labelled import Labelled, from_row
from tsheg.models.roles.labeller import load_labeller
from tsheg.models.roles.model import Parsed, chunks_by_text, parse
from tsheg.models.roles.training import Lessons, choose_pace, fit, learn_rules
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

LABELLER = load_labeller()
LONGEST_SHORT_SENTENCE = 22
Found = Sequence[Sequence[chunks.Chunk]]


def labelled(name: str) -> list[Labelled]:
    return list(map(from_row, training_module("sources").labelled_roles(DATA, name)))


def is_simple(example: Labelled) -> bool:
    """The paper's kind of sentence: short, with one predicate."""
    return len(example.predicates) == 1 and Tokens.of([example.text], TIBETAN).is_word.sum() <= LONGEST_SHORT_SENTENCE


def cell(examples: Sequence[Labelled], found: Found, role: str | None = None, with_verb: bool = False) -> str:
    scores = score_chunks(examples, found, role, with_verb)
    return f"{scores.precision:.1f} / {scores.recall:.1f} / {scores.f1:.1f}"


def parts_of_speech() -> None:
    with tempfile.TemporaryDirectory() as folder:
        training_module("tag_splits").write_tag_files(DATA, Path(folder))
        classical, modern = (read_annotated(f"{folder}/{name}") for name in ("tags.test.txt", "modern.test.conllu"))
    body = [
        ["Classical, its own words", tagger.evaluate(LABELLER.tagger, classical).f1],
        ["Classical, the segmenter's words", tagger.evaluate(LABELLER.tagger, classical, LABELLER.segmenter).f1],
        ["Modern news, word class only", tagger.evaluate(LABELLER.tagger, modern).f1],
    ]
    print_table(["Parts of speech", "Accuracy"], body)


def accuracy(test: list[Labelled]) -> None:
    again = {(each.document, each.text): each.chunks for each in labelled("roles-bo-test-again.tsv")}
    body = []
    for name, wanted in (("Short, one predicate", True), ("Longer, or several clauses", False)):
        examples = [each for each in test if is_simple(each) == wanted]
        found, twice = (
            LABELLER.label([each.text for each in examples]),
            [each for each in examples if (each.document, each.text) in again],
        )
        interval = "{:.1f}–{:.1f}".format(*score_chunks(examples, found).interval())
        agreement = score_chunks(twice, [again[each.document, each.text] for each in twice]).f1
        with_verb = score_chunks(examples, found, with_verb=True).f1
        body.append(
            [name, len(examples), cell(examples, found), interval, with_verb, f"{agreement:.1f} ({len(twice)})"]
        )
    print_table(["Sentences", "Count", "P / R / F", "95% interval", "F with the verb", "Second pass (count)"], body)

    # The rare roles need more sentences than the test set has.
    sets = [test, labelled("roles-bo-dev.tsv")]
    results = [(examples, LABELLER.label([each.text for each in examples])) for examples in sets]
    body = []
    for role in chunks.ROLES:
        scores = [score_chunks(*result, role) for result in results]
        body.append([role, *(f"{each.f1:.1f} ({each.counts[:, 2].sum()})" for each in scores)])
    print_table(["F (true chunks)", "Test", "Dev"], body)


def ablation(test: list[Labelled]) -> None:
    examples, shipped = labelled("roles-bo.tsv"), ModelFolder.load(ROLES, "bo")
    seen, unseen = (Lessons.of(each, LABELLER.segmenter, LABELLER.tagger, {}) for each in (examples, test))
    documents = [each.document for each in examples]
    pace = choose_pace(seen, documents)

    def scored(parsed: list[Parsed]) -> str:
        return cell(test, chunks_by_text(unseen.sentences.tokens, [each.text for each in test], parsed))

    body = [["1: word and tag", scored(fit(seen, pace, ["word"]).parse(unseen))]]
    body += [
        [f"1 + {name}", scored(fit(seen, pace, ["word", name]).parse(unseen))]
        for name in ("length", "valence", "distance")
    ]
    parsed = fit(seen, pace).parse(unseen)
    body.append(["2: all three", scored(parsed)])
    parsed, learned = (
        [each.with_rule_bank() for each in parsed],
        learn_rules(seen, documents, pace),
    )
    body.append(["2 + rule bank", scored(parsed)])
    body.append([f"3: and {len(learned)} learned rules", scored([each.corrected(learned) for each in parsed])])
    with_network = Lessons.of(test, LABELLER.segmenter, LABELLER.tagger, network_weights(shipped.weights))
    body.append(["The network alone", scored(parse(unseen.sentences, with_network.network_scores, 0 * chunks.GRAMMAR))])
    both = Lessons.of(examples, LABELLER.segmenter, LABELLER.tagger, network_weights(shipped.weights))
    pace = choose_pace(both, documents)
    parsed, learned = fit(both, pace).parse(with_network), learn_rules(both, documents, pace)
    body.append(["3 with the network", scored([each.with_rule_bank().corrected(learned) for each in parsed])])
    body.append(["The network, syllables and rules: shipped", cell(test, LABELLER.label([each.text for each in test]))])
    print_table(["Model", "P / R / F"], body)


if __name__ == "__main__":
    parts_of_speech()
    test_set = labelled("roles-bo-test.tsv")
    accuracy(test_set)
    ablation(list(filter(is_simple, test_set)))
