"""What the CRF sees of the words before one verb."""

from collections.abc import Collection, Mapping

from tsheg.models.roles.arcs.rules import CLASSES, phrase_around
from tsheg.models.roles.clauses import Clause, Word, coarse, is_verb
from tsheg.text.hashes import stable_hash

REACH = 40
_WORD_CLASS = {word: name for name, words in reversed(CLASSES.items()) for word in words}


def verb_key(verb: Word) -> str:
    return f"{stable_hash(verb.stem) >> 32:x}"


def reach(clause: Clause, verb: int) -> range:
    return range(max(verb - REACH, 0), verb)


def _bucket(count: int) -> int:
    return count if count < 3 else count.bit_length() + 1


def marker_class(marker: str) -> str:
    return _WORD_CLASS.get(marker, marker)


def verb_features(clause: Clause, verb: int, valences: Mapping[str, str], groups: Collection[str]) -> list[list[str]]:
    """A row for each word in reach."""
    # A phrase never reaches far, and this keeps a clause of any length linear.
    origin = reach(clause, verb).start
    clause, verb = clause[origin : verb + 3], verb - origin
    tags = [*(coarse(word.tag) for word in clause), "$", "$", "^"]
    forms = [*(word.form for word in clause), "$", "$", "^"]
    stem, valence = clause[verb].stem, valences.get(verb_key(clause[verb]), "?")
    ending = f"{tags[verb]} {tags[verb + 1]}"
    rows = []
    syllables = verbs = agents = 0
    link = nearest = ""
    later: list[str] = []
    links: list[str] = []
    for at in reversed(range(verb)):
        word, tag, phrase = clause[at], tags[at], phrase_around(clause, at, verb)
        marker = marker_class(phrase.marker)
        row = [f"w {forms[at]}", f"t {tag}", f"w> {forms[at + 1]}", f"t< {tags[at - 1]} {tag}"]
        row += [f"t> {tag} {tags[at + 1]}", f"t>> {tag} {tags[at + 1]} {tags[at + 2]}", f"tw> {tag} {forms[at + 1]}"]
        rest = " ".join(tags[at + 1 : min(phrase.last + 1, at + 4)])
        # The head of a phrase has no noun after it; the marker says most of the rest.
        place = f"{tag[:1]} {'n.' in rest or 'case' in rest} {marker}"
        gap = _bucket(verb - phrase.last - 1)
        if "length" in groups:
            length = sum(len(each.syllables) for each in clause[phrase.first : phrase.last + 1])
            row += [f"len {_bucket(length)} {place}", f"own {len(word.syllables)} {tag} {verb - at == 1}"]
            row += [f"rest {tag} {rest} {marker}", f"place {place}", f"wm {forms[at]} {marker}"]
            row += [f"last {word.syllables[-1:]} {marker}", f"opens {at == phrase.first} {phrase.first == 0} {place}"]
        if "valence" in groups:
            row += [f"val {valence} {place}", f"verb {stem} {place} {verbs > 0}", f"wv {forms[at]} {stem}"]
        if "distance" in groups:
            row += [f"d {_bucket(syllables)} {tag}", f"gap {gap} {place}", f"wd {forms[at]} {verb - at == 1}"]
        if "clause" in groups:
            row += [f"verbs {min(verbs, 3)} {place}", f"link {link} {marker}", f"agents {min(agents, 2)} {place}"]
            row += [
                f"vg {valence} {gap} {place}",
                f"end {ending} {min(verbs, 2)} {place}",
                f"sg {stem} {min(gap, 2)} {place}",
            ]
            row += [
                f"later {' '.join(later[-3:])} {place}",
                f"later {valence} {marker in later} {min(verbs, 2)} {place}",
            ]
            row += [
                f"chain {' '.join(links[-2:])} {place}",
                f"own verb {nearest} {place}",
                f"before {forms[at - 1]} {tag}",
            ]
            row += [f"compound {word.syllables[-1:]} {stem} {gap}", f"first {word.syllables[:1]} {place}"]
            if verb - phrase.last <= 3:
                between = " ".join(tags[at + 1 : verb][-4:])
                row += [
                    f"path {tag} {between}",
                    f"path {stem} {tag} {between}",
                    f"near {stem} {forms[verb - 1]} {place}",
                ]
        rows.append(row)
        syllables += len(word.syllables)
        agents += tag == "case.agn"
        if tag[:2] in ("n.", "p.") and at == phrase.last and not is_verb(word):
            later.append(marker)
        if is_verb(word):
            verbs += 1
            links.append(tags[at + 1])
            nearest = valences.get(verb_key(word), "?")
            link = f"{tag} {forms[at + 1] if at + 1 < verb else 'verb'} {min(verbs, 2)}"
    return rows[::-1]


def facts_of(clause: Clause, head: int, verb: int) -> dict[str, str]:
    """What the learned rules see of a head word."""
    phrase = phrase_around(clause, head, verb)
    return {
        "marker": marker_class(phrase.marker),
        "tag": coarse(clause[head].tag),
        "next": coarse(clause[head + 1].tag),
        "verb": clause[verb].stem,
        "gap": str(min(verb - phrase.last - 1, 3)),
        "verb between": str(any(map(is_verb, clause[head + 1 : verb]))),
    }
