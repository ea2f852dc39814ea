import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLE, build, rows, story, tsheg

from tsheg import roles
from tsheg.models.roles import transformations
from tsheg.models.roles.clauses import clauses
from tsheg.models.roles.rules import ROLES, phrase_around, role_of

TWO_CLAUSES = "སློབ་ཕྲུག་གིས་དེབ་ཉོས་ནས་དགེ་རྒན་གྱིས་ཡི་གེ་བྲིས་སོང་།"


def test_each_chunk_names_its_own_verb():
    found = [
        (TWO_CLAUSES[chunk["start"] : chunk["end"]], chunk["role"], TWO_CLAUSES[chunk["predicate"] :].split("་")[0])
        for chunk in roles(TWO_CLAUSES)
    ]
    assert found == [("སློབ་ཕྲུག་", "AG", "ཉོས"), ("དེབ་", "PT", "ཉོས"), ("དགེ་རྒན་", "AG", "བྲིས"), ("ཡི་གེ་", "PT", "བྲིས")]


@given(st.lists(st.sampled_from([*(f"{each}་" for each in TWO_CLAUSES.split("་")), "། ", "\n", " ", "a", "༢", "("])))
def test_chunks_are_ordered_and_inside_the_text(pieces):
    text, free_from = "".join(pieces), 0
    for chunk in roles(text):
        assert free_from <= chunk["start"] < chunk["end"] <= chunk["predicate"] < len(text)
        free_from = chunk["end"]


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


def test_transformations_are_learned_from_errors_and_spare_right_answers():
    wrong, right = {"marker": "agentive", "gap": "1"}, {"marker": "", "gap": "1"}
    rules = transformations.learn([("object", "subject", wrong)] * 12 + [("object", "object", right)] * 20)
    assert rules == [{"from": "object", "if": {"marker": "agentive"}, "to": "subject", "gain": 12}]
    assert [transformations.apply(rules, "object", facts) for facts in (wrong, right)] == ["subject", "object"]


def test_the_commands_and_the_corpus_layer(tmp_path):
    assert json.loads(tsheg("roles", "--jsonl", stdin=json.dumps({"text": TWO_CLAUSES})).stdout) == {
        "chunks": roles(TWO_CLAUSES)
    }
    tagged = tsheg("words", "--pos", stdin="ཁོ་རི་ནས་བབས་ནས་སོང་།").stdout.split()
    assert (tagged[2], tagged[4]) == ("ནས་/case.ela", "ནས་/cv.ela")
    build(SAMPLE, tmp_path, {"roles.enabled": True, "mwes.enabled": False})
    sentences = {(row["doc_id"], row["index"]): row["text"] for row in rows(tmp_path, "sentences")}
    chunks = rows(tmp_path, "roles")
    assert len(chunks) > len(sentences)
    assert all(sentences[row["doc_id"], row["index"]][row["start"] : row["end"]] == row["text"] for row in chunks)


def test_training_and_scoring_on_conllu(tmp_path):
    lines = [("ཁོ", "PRON", "_", 4, "arg1"), ("ས་", "ADP", "Case=Agn", 0, "root"), ("རྟ་", "NOUN", "_", 4, "arg2")]
    lines += [("ཉོས", "VERB", "_", 0, "root"), ("།", "PUNCT", "_", 0, "root")]
    sentence = "".join(
        f"{number}\t{form}\t_\t{tag}\t_\t{features}\t{head}\t{relation}\t_\tSpaceAfter=No\n"
        for number, (form, tag, features, head, relation) in enumerate(lines, start=1)
    )
    path = tmp_path / "labels.conllu"
    path.write_text(f"{sentence}\n" * 200)
    for task in ("pos", "roles"):
        assert tsheg("train", task, path, "-o", tmp_path / task).returncode == 0
        scores = tsheg("evaluate", task, path, "--model", tmp_path / task, "--json").stdout
        assert json.loads(scores.splitlines()[0])["f1"] == 100


def test_a_copula_has_a_referent_and_a_category():
    text = "ཁོ་ནི་དགེ་རྒན་ཡིན།"
    assert [(text[chunk["start"] : chunk["end"]], chunk["role"]) for chunk in roles(text)] == [
        ("ཁོ་", "RE"),
        ("དགེ་རྒན་", "CT"),
    ]


def test_threads_get_the_same_chunks():
    texts = [story(seed, 1, 1 + seed % 3) for seed in range(100)]
    expected, interval = list(map(roles, texts)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(roles, texts)) == expected
    finally:
        sys.setswitchinterval(interval)
