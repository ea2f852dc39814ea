"""Parts of speech in the SOAS tag set, over the segmenter's words."""

import bisect
import logging
from collections.abc import Iterator, Sequence

import numpy as np

from tsheg.errors import TshegError
from tsheg.models.folder import POS, ModelFolder, Provenance
from tsheg.models.roles.annotated import Annotated
from tsheg.models.roles.clauses import PUNCTUATION, Clause, Word, clauses, coarse, is_verb, with_tags
from tsheg.models.roles.crf import Crf, train_crf
from tsheg.models.roles.refiner import fine_words, refine
from tsheg.models.scores import Scores
from tsheg.models.words.segmenter import Segmenter, load_segmenter
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

log = logging.getLogger(__name__)

_UNKNOWN_TAGS = ("", "dunno")
_NOMINALISERS = ("པ", "བ", "རྒྱུ", "མཁན")
_CASE_OF_MARKER = {
    marker: f"case.{case}"
    for case, markers in {
        "agn": "ས གིས གྱིས ཀྱིས ཡིས",
        "gen": "འི གི གྱི ཀྱི ཡི",
        "term": "ར དུ ཏུ སུ རུ",
        "all": "ལ",
        "loc": "ན",
        "ela": "ནས",
        "abl": "ལས",
        "ass": "དང",
    }.items()
    for marker in markers.split()
}


def _features(clause: Clause) -> list[list[str]]:
    forms = ["^", "^", *("-" * word.is_fused + word.form for word in clause), "$", "$"]
    lasts = [form.rpartition("་")[2] for form in forms]
    rows = []
    for at, word in enumerate(clause, start=2):
        first, last, length = (word.syllables or ("",))[0], lasts[at], min(len(word.syllables), 4)
        row = [f"w {forms[at]}", f"first {first} {length > 1}", f"last {last} {length > 1}", f"stem {word.stem}"]
        row += [f"shape {length} {last in _NOMINALISERS} {word.stem[-1:]}", f"end {word.stem[-2:]}"]
        row += [f"begin {word.stem[:2]}", f"sanskrit {any(sign in word.form for sign in 'ཱཾཊཌཎཥྷ')}"]
        row += [f"w{offset} {forms[at + offset]}" for offset in (-2, -1, 1, 2)]
        row += [f"<w {lasts[at - 1]} {forms[at]}", f"w> {forms[at]} {forms[at + 1]}", f"l< {lasts[at - 1]}"]
        row += [f"s> {length} {last in _NOMINALISERS} {forms[at + 1]}"]
        rows.append(row)
    return rows


class Tagger:
    def __init__(self, model: ModelFolder) -> None:
        self._crf = Crf(model.weights["crf"])

    def tag(self, clause: Clause) -> Clause:
        tags = self._crf.tag(_features(clause))
        return with_tags(
            clause, [tag if word.syllables else PUNCTUATION for word, tag in zip(clause, tags, strict=True)]
        )

    def tags(self, words: Sequence[str]) -> list[str]:
        """A tag for each of the segmenter's words of a text. A word that holds two has both: `d.plural+case.agn`."""
        parts = list(map(refine, words))
        tags = (
            word.tag for clause in clauses([piece for part in parts for piece in part]) for word in self.tag(clause)
        )
        return ["+".join(next(tags) if piece.strip() else PUNCTUATION for piece in part) for part in parts]


def tagged_clauses(texts: Sequence[str], tokens: Tokens, segmenter: Segmenter, tagger: Tagger) -> list[list[Clause]]:
    """Each text's clauses, as tagged words."""
    return [list(map(tagger.tag, clauses(words))) for words in fine_words(segmenter, texts, tokens)]


def projected(example: Annotated, pieces: Sequence[str]) -> Iterator[Clause]:
    """The example cut into other words, each with the tag of the labelled word in which it ends, or none."""
    spans = example.spans
    starts = [start for start, _ in spans]

    def tag_of(word: Word) -> str:
        at = bisect.bisect_right(starts, word.end - 1) - 1
        tag = example.tags[at]
        if tag == "case":
            return _CASE_OF_MARKER.get(word.form, "")
        if word.start > starts[at] or word.end < spans[at][1] - 1:
            # A piece of a longer name. A particle inside it is still a particle.
            is_inner_marker = word.form in _CASE_OF_MARKER and word.start > starts[at]
            return _CASE_OF_MARKER[word.form] if tag and is_inner_marker else tag
        # A word that takes in a determiner or particle is still what its first part is.
        opening = example.tags[bisect.bisect_right(starts, word.start) - 1]
        return (
            opening if tag.startswith(("case", "cv", "d.", "cl.")) and opening.startswith(("n.", "p.", "v.")) else tag
        )

    return (with_tags(clause, list(map(tag_of, clause))) for clause in clauses(pieces))


def completed(clause: Clause, tagger: Tagger) -> Clause:
    """A partly tagged clause, with the tagger's choice wherever that agrees with what is known."""
    tags = []
    for known, guess in zip(clause, tagger.tag(clause), strict=True):
        if not known.tag:
            # Every verb is tagged in such text, so an untagged compound is no verb.
            is_compound = len(guess.syllables) > 1 and guess.syllables[-1] not in _NOMINALISERS
            tags.append("n.count" if is_verb(guess) and is_compound else guess.tag)
        elif word_class(known.tag) == word_class(guess.tag):
            tags.append(guess.tag)
        else:
            is_nominal = known.tag.startswith("v.") and known.syllables[-1:] and known.syllables[-1] in _NOMINALISERS
            tags.append(f"n.{known.tag}" if is_nominal else known.tag)
    return with_tags(clause, tags)


def word_class(tag: str) -> str:
    """As much as the modern labels tell."""
    return {"n.v": "v"}.get(coarse(tag).removesuffix(".cop"), tag.partition(".")[0])


def train(examples: Sequence[Annotated], segmenter: Segmenter, provenance: Provenance) -> ModelFolder:
    """The corpora cut words otherwise than the segmenter, so each sentence is learned both ways."""

    def fit(tagged: list[Clause], epochs: int) -> ModelFolder:
        log.info("parts of speech: %d words", sum(map(len, tagged)))
        order = np.random.default_rng(0).permutation(len(tagged))
        sequences = ((_features(tagged[at]), [word.tag for word in tagged[at]]) for at in order)
        crf = train_crf(sequences, "pa", **{"max_iterations": epochs, "feature.minfreq": 3, "c": 0.1})
        return ModelFolder(POS, TIBETAN.code, {}, {"crf": crf}, provenance)

    whole: list[Clause] = []
    partial: list[Clause] = []
    for example, pieces in zip(examples, fine_words(segmenter, [example.text for example in examples]), strict=True):
        if any(tag in _UNKNOWN_TAGS for tag in example.tags):
            partial += projected(example, pieces) if example.arcs else []
        else:
            whole += clauses(example.pieces, example.tags)
            whole += projected(example, pieces) if pieces != example.pieces else []
    whole = [clause for clause in whole if all(word.tag not in ("", "case") for word in clause)]
    if not whole:
        raise TshegError("the training text has no sentence in which every word is tagged")
    if not partial:
        return fit(whole, 6)
    first = Tagger(fit(whole, 3))
    return fit(whole + [completed(clause, first) for clause in partial], 6)


def evaluate(tagger: Tagger, examples: Sequence[Annotated], segmenter: Segmenter | None = None) -> Scores:
    """Accuracy (so P, R and F1 are equal) over tagged words: the corpus's own, or the segmenter's.

    Text that is only partly tagged is always segmented anew, and scored by word class.
    """
    documents = []
    for example in examples:
        is_partial = "" in example.tags
        if is_partial and not example.arcs:
            continue
        if segmenter or is_partial:
            known = projected(example, fine_words(segmenter or load_segmenter(), [example.text])[0])
        else:
            known = clauses(example.pieces, example.tags)
        name = word_class if is_partial else str
        pairs = [pair for clause in known for pair in zip(tagger.tag(clause), clause, strict=True)]
        pairs = [(guess, word) for guess, word in pairs if word.tag not in _UNKNOWN_TAGS and word.syllables]
        guesses = {(word.start, name(guess.tag)) for guess, word in pairs}
        documents.append((guesses, {(word.start, name(word.tag)) for _, word in pairs}))
    return Scores.of(documents)
