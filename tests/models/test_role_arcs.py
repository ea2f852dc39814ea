"""Arcs between head words, as CoNLL-U has them, become chunks by rule."""

import pytest

from tsheg.models.roles.arcs.rules import phrase_around, role_of
from tsheg.models.roles.chunks import ROLES
from tsheg.models.roles.clauses import clauses


def clause_of(tagged):
    words, tags = zip(*(word.split("/") for word in tagged.split()), strict=True)
    return next(clauses([f"{word}་" for word in words], tags))


ROLE_CASES = {
    "AG": ("subject", "ཁོ/p.pers ས/case.agn བྲིས/v.past"),
    "EX": ("subject", "ཁོ/p.pers ན/v.pres"),
    "RE": ("subject", "ཁོ/p.pers ཡིན/v.cop"),
    "PO": ("subject", "ཁོ/p.pers ལ/case.all ཡོད/v.invar"),
    "CA": ("subject", "ཁོ/p.pers ས/case.agn བཅུག/v.past"),
    "CE": ("object", "ཁོ/p.pers བཅུག/v.past"),
    "BL": ("object", "དེབ/n.count ཡོད/v.invar"),
    "PT": ("object", "དེབ/n.count ཉོས/v.past"),
    "BO": ("complement", "ཆེན་པོ/adj རེད/v.cop"),
    "CT": ("complement", "སྨན་པ/n.count རེད/v.cop"),
    "TM": ("oblique", "ཞོགས་པ/n.count ར/case.term ལངས/v.past"),
    "PU": ("oblique", "ཁོ/p.pers འི/case.gen ཆེད/n.rel དུ/case.term ཉོས/v.past"),
    "BS": ("oblique", "ཁྲིམས/n.count ལྟར/n.rel བཅད/v.past"),
    "MR": ("adverbial", "མགྱོགས་པོ/adj ར/case.term ཕྱིན/v.past"),
    "CM": ("goal", "ཁོ/p.pers དང/case.ass འཕྲད/v.past"),
    "ML": ("oblique", "གསེར/n.mass ལས/case.abl བཟོས/v.past"),
    "SE": ("oblique", "རི/n.count ནས/case.ela བབས/v.past"),
    "IT": ("oblique", "གྲི/n.count ས/case.agn བཅད/v.past"),
    "OE": ("goal", "ཆུ/n.mass ར/case.term གྱུར/v.past"),
    "DN": ("goal", "རི/n.count ལ/case.all ཕྱིན/v.past"),
    "TT": ("goal", "ཁོ/p.pers ལ/case.all སྤྲད/v.past"),
    "LC": ("oblique", "རི/n.count ན/case.loc བསྡད/v.past"),
}


@pytest.mark.parametrize("role", ROLES)
def test_the_rule_bank_reaches_each_of_the_22_roles(role):
    relation, tagged = ROLE_CASES[role]
    clause = clause_of(tagged)
    assert len(ROLES) == 22 and role_of(relation, clause, 0, len(clause) - 1) == role


def test_a_chunk_takes_its_genitive_and_stops_at_markers():
    clause = clause_of("མོ/p.pers ས/case.agn ང/p.pers འི/case.gen རྟ/n.count དེ/d.dem ལ/case.all བལྟས/v.past")
    phrase = phrase_around(clause, 4, 7)
    assert (phrase.first, phrase.last, phrase.marker) == (2, 5, "ལ")
