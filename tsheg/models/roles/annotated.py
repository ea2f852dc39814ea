"""Labelled text: the SOAS corpus's tags, and the verb-argument arcs of Lexicography in Motion in CoNLL-U."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from tsheg.errors import TshegError
from tsheg.formats.lines import text_lines
from tsheg.formats.opening import plain_suffix

Span = tuple[int, int]
LIGHT_NOUN = "light"
RELATIONS = {
    "arg1": "subject",
    "arg2": "object",
    "arg3": "goal",
    "obl:arg": "goal",
    "obl": "oblique",
    "obl:adv": "adverbial",
    "arg2:lvc": LIGHT_NOUN,
    "arg2:hon": LIGHT_NOUN,
}
_CASES = {"Ter": "term", "Com": "ass", "Cmp": "comp", "Qot": "nare"}
_BY_FEATURE = {
    "NOUN NounType=Rel": "n.rel",
    "DET PronType=Dem": "d.dem",
    "DET Number=Plur": "d.plural",
    "DET PronType=Ind": "d.indef",
    "PRON PronType=Int": "p.interrog",
    "PRON Reflex=Yes": "p.refl",
    "PART Polarity=Neg": "neg",
    "PART Mood=Ind": "cv.fin",
    "PART Mood=Imp": "cv.imp",
    "PART Polarity=Xor": "cv.ques",
    "ADV AdvType=Tim": "adv.temp",
    "ADV PronType=Dem": "adv.proclausal",
    "VERB Mood=Qot": "cl.quot",
}
_BY_CLASS = {
    "NOUN": "n.count",
    "PROPN": "n.prop",
    "PRON": "p.pers",
    "DET": "d.det",
    "ADJ": "adj",
    "NUM": "num.card",
    "ADV": "adv.intense",
    "PART": "cl.focus",
    "PUNCT": "punc",
    "VERB": "v.invar",
    "AUX": "v.cop",
    "ADP": "case",
}


@dataclass
class Annotated:
    pieces: list[str]
    """The corpus's own words, which join to the text."""
    tags: list[str]
    """SOAS tags; empty for a stretch that the corpus left untagged and unsegmented."""
    arcs: list[tuple[Span, Span, str]] = field(default_factory=list)
    """A head word, its verb and their relation."""
    document: str = ""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def spans(self) -> list[Span]:
        starts = itertools.accumulate(map(len, self.pieces), initial=0)
        return [(start, start + len(piece.rstrip())) for start, piece in zip(starts, self.pieces, strict=False)]


def read_annotated(path: str) -> list[Annotated]:
    """CoNLL-U, or else a `word TAB tag` a line, with blank lines between sentences."""
    parse = _from_conllu if plain_suffix(path) == ".conllu" else _from_tags
    examples = []
    for is_blank, block in itertools.groupby(enumerate(text_lines(path), 1), lambda line: not line[1].strip()):
        if not is_blank:
            numbers, lines = zip(*block, strict=True)
            try:
                examples.append(parse([line.rstrip("\r\n") for line in lines]))
            except (ValueError, IndexError) as error:
                raise TshegError(f"{path}, the sentence at line {numbers[0]}: a line lacks its columns") from error
    return [example for example in examples if example.pieces]


def _from_tags(lines: list[str]) -> Annotated:
    rows = [line.split("\t") for line in lines if not line.startswith("#") and line.strip() != "-"]
    return Annotated([row[0] for row in rows], [row[1].split(" ")[0].partition("~")[0] for row in rows])


def _soas_tag(word_class: str, features: str) -> str:
    named = dict(feature.split("=") for feature in features.split("|") if "=" in feature)
    if "Case" in named and word_class in ("ADP", "SCONJ"):
        return f"{'case' if word_class == 'ADP' else 'cv'}.{_CASES.get(named['Case'], named['Case'].lower())}"
    special = (_BY_FEATURE.get(f"{word_class} {feature}") for feature in features.split("|"))
    tag = next(filter(None, special), _BY_CLASS.get(word_class, ""))
    return f"n.{tag}" if named.get("VerbForm") == "Vnoun" and tag.startswith("v.") else tag


def _from_conllu(lines: list[str]) -> Annotated:
    rows = [line.split("\t") for line in lines if line.partition("\t")[0].isdigit()]
    pieces = [row[1] + ("" if "SpaceAfter=No" in row[9] else " ") for row in rows]
    identifier = next((line.partition("=")[2].strip() for line in lines if line.startswith("# sent_id")), "")
    example = Annotated(pieces, [_soas_tag(row[3], row[5]) for row in rows], document=identifier.rpartition(":")[0])
    spans = dict(zip((row[0] for row in rows), example.spans, strict=True))
    example.arcs = [(spans[head], spans[verb], relation) for head, verb, relation in _arcs(rows) if verb in spans]
    return example


def _arcs(rows: list[list[str]]) -> Iterator[tuple[str, str, str]]:
    """CoNLL-U hangs a copula and its subject on the complement. Here the copula is the verb of both."""
    copulas = {row[6]: row[0] for row in rows if row[7] == "cop"}
    known = {row[0] for row in rows}
    yield from ((complement, copula, "complement") for complement, copula in copulas.items() if complement in known)
    for row in rows:
        if row[7] in RELATIONS and row[0] not in copulas:
            yield row[0], copulas.get(row[6], row[6]), RELATIONS[row[7]]
