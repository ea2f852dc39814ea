import itertools
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLE, build, project_labels, rows, story, tsheg, write_jsonl

from tsheg import roles
from tsheg.models.reading.components import common_components
from tsheg.models.reading.reader import Size
from tsheg.models.roles import chain, model, transformations
from tsheg.models.roles.chunks import (
    CUT,
    GRAMMAR,
    IMPOSSIBLE,
    INSIDE,
    LABELS,
    LAST,
    PLACE_OF_LABEL,
    ROLE_OF_LABEL,
    ROLES,
    VERB,
    Run,
    runs_of,
)
from tsheg.models.roles.evaluation import score_chunks
from tsheg.models.roles.folded import FoldedNetwork
from tsheg.models.roles.labelled import from_row, labelled_sentences
from tsheg.models.roles.labeller import load_labeller
from tsheg.models.roles.network import RoleNetwork, Shape
from tsheg.models.roles.sentences import Sentences
from tsheg.models.roles.word_vectors import WordVectors
from tsheg.models.words.segmenter import load_segmenter
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

TWO_CLAUSES = "སློབ་ཕྲུག་གིས་དེབ་ཉོས་ནས་དགེ་རྒན་གྱིས་ཡི་གེ་བྲིས་སོང་།"


def spelled(text, **options):
    return [(text[chunk["start"] : chunk["end"]], chunk["role"]) for chunk in roles(text, **options)]


def test_each_chunk_names_its_own_verb():
    verbs = [TWO_CLAUSES[chunk["predicate"] :].split("་")[0] for chunk in roles(TWO_CLAUSES)]
    assert spelled(TWO_CLAUSES) == [("སློབ་ཕྲུག", "AG"), ("དེབ", "PT"), ("དགེ་རྒན", "AG"), ("ཡི་གེ", "PT")]
    assert verbs == ["ཉོས", "ཉོས", "བྲིས", "བྲིས"]


@pytest.mark.parametrize(
    ("text", "chunks"),
    [
        ("ཁོ་ནི་དགེ་རྒན་ཡིན།", [("ཁོ", "RE"), ("དགེ་རྒན", "CT")]),
        ("ཁ་སང་ཁོ་ཚོས་གྲོང་པར་རོགས་རམ་བྱས།", [("ཁ་སང", "TM"), ("ཁོ་ཚོ", "AG"), ("གྲོང་པ", "TT")]),
        ("མོས་ཁ་སང་ཉོས་པའི་དེབ་དེ་བཀླགས།", [("མོ", "AG"), ("ཁ་སང་ཉོས་པའི་དེབ་དེ", "PT")]),
        ("ཁོང་ལ་བུ་མོ་གཉིས་ཡོད། མོ་སློབ་གྲྭར་ཕྱིན།", [("ཁོང", "PO"), ("བུ་མོ་གཉིས", "BL"), ("མོ", "EX"), ("སློབ་གྲྭ", "DN")]),
    ],
)
def test_chunks_are_whole_phrases_without_their_markers(text, chunks):
    assert spelled(text) == chunks


@given(st.lists(st.sampled_from([*(f"{each}་" for each in TWO_CLAUSES.split("་")), *"།\n a༢(“”)%", "ཁོས"])))
def test_chunks_are_ordered_and_inside_the_text(pieces):
    text, free_from = "".join(pieces), 0
    for chunk in roles(text):
        assert free_from <= chunk["start"] < chunk["end"] <= chunk["predicate"] < len(text)
        free_from = chunk["end"]


def test_a_sentence_of_any_length_is_read_in_pieces():
    text = "ཁོས་དེབ་ཉོས་ནས་" * 1000
    assert Sentences.of(Tokens.of([text], TIBETAN), load_segmenter()).lengths.max() <= 250
    assert len(roles(text)) > 1500


def test_a_batch_gives_each_text_its_own_chunks(monkeypatch):
    texts = [story(seed, 2, 3) for seed in range(20)] + ["", " ", "\n"]
    expected = list(map(roles, texts))
    assert load_labeller().label(texts) == expected
    monkeypatch.setattr(model, "BLOCK_ROWS", 30)
    assert load_labeller().label(texts) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_chain_agrees_with_listing_every_path(seed):
    generator = np.random.default_rng(seed)
    scores, transitions, final = (generator.normal(size=shape) for shape in [(5, 3), (3, 3), 3])
    edges = np.array([0, 1, 5])
    labels = chain.best_paths(scores, edges, transitions, final)
    marginals, moves, log_total = chain.marginals(scores, edges, transitions, final)
    for start, end in itertools.pairwise(edges):
        paths = np.array(list(itertools.product(range(3), repeat=end - start)))
        totals = scores[np.arange(start, end), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        totals += final[paths[:, -1]]
        shares = np.exp(totals) / np.exp(totals).sum()
        assert labels[start:end].tolist() == paths[totals.argmax()].tolist()
        np.testing.assert_allclose(marginals[start:end], np.einsum("p,ptl->tl", shares, np.eye(3)[paths]))
        np.subtract.at(moves, (paths[:, :-1], paths[:, 1:]), shares[:, None])
        log_total -= np.log(np.exp(totals).sum())
    assert np.abs(moves).max() < 1e-9 and abs(log_total) < 1e-9


def test_the_folded_network_computes_what_torch_does():
    torch.manual_seed(0)
    tokens = Tokens.of([TWO_CLAUSES, "ཀ", "ཁོ་ནི་ Lhasa ༢༠ རེད།", story(1, 9)], TIBETAN)
    sentences = Sentences.of(tokens, load_segmenter())
    shape = Shape(Size(5, 7, 100), words=9, word_size=4, joint=6, dropout=0)
    network = RoleNetwork(shape, common_components(tokens, 100), WordVectors.of(sentences.words, 4)).half().float()
    alone = [sentences.take(np.array([at])) for at in range(len(sentences))]
    expected = torch.cat([network(network.bags(tokens), sentence) for sentence in alone]).detach()
    np.testing.assert_allclose(FoldedNetwork(network.to_weights()).scores(sentences), expected, atol=3e-4)


def marked(text, *chunks):
    """A row whose chunks all belong to its last syllable."""
    verb = text.rindex("་") + 1
    spans = [(text.index(words), text.index(words) + len(words), role) for words, role in chunks]
    return {"text": text, "chunks": [{"start": a, "end": b, "role": role, "predicate": verb} for a, b, role in spans]}


def test_labels_spell_out_their_chunks():
    example = from_row(marked("ཁོས་“གངས་རི”ཞེས་པའི་དེབ་ལྷ་སར་ཉོས།", ("ཁོ", "AG"), ("“གངས་རི”ཞེས་པའི་དེབ", "PT"), ("ལྷ་ས", "LC")))
    sentences, labels = labelled_sentences([example], load_segmenter())
    parsed = model.parse(sentences, np.eye(LABELS)[labels], np.zeros_like(GRAMMAR))
    assert model.chunks_by_text(sentences.tokens, [example.text], parsed) == [example.chunks]
    assert GRAMMAR[labels[:-1], labels[1:]].min() > IMPOSSIBLE


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 3, 4, 5, 7]), st.sampled_from([0, 1, 2, IMPOSSIBLE])), min_size=1))
def test_runs_equal_their_plain_definition(pairs):
    labels, verb_scores = map(np.array, zip(*pairs, strict=True))
    expected, first = [], 0
    for at, place in enumerate(PLACE_OF_LABEL[labels].tolist()):
        later = range(at + 1, len(labels))
        if place in (LAST, CUT) and later:
            verb = next((each for each in later if labels[each] == VERB), max(later, key=verb_scores.__getitem__))
            if verb_scores[verb] > IMPOSSIBLE:
                expected.append(Run(first, at, place == CUT, ROLES[ROLE_OF_LABEL[labels[at]]], verb))
        first = first if place == INSIDE else at + 1
    edges = np.array([0, 1, 2]) * len(labels)
    assert runs_of(np.tile(labels, 2), np.tile(verb_scores, 2), edges) == [expected, expected]


def test_the_rule_bank_mends_edges_and_roles():
    keys = ["ད", "དུང", "ཁོང", "གིས", "ཟས"]
    parsed = model.Parsed(0, keys, [Run(0, 1, False, "TM", 4), Run(2, 3, False, "EX", 4)])
    assert parsed.with_rule_bank().runs == [Run(2, 2, False, "AG", 4)]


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


@pytest.mark.parametrize("options", [[], ["--no-tags"]], ids=["tagged", "plain"])
def test_training_learns_a_convention_of_the_users_own(tmp_path, options):
    texts = [f"{who}་གིས་{what}་ཉོས།" for who in ("ཁོང", "སློབ་ཕྲུག", "གཅུང") for what in ("དེབ", "ཇ", "རྟ", "སྨན")]
    examples = [marked(text, (text.split("་གིས")[0], "CA"), (text.split("་")[-2], "BL")) for text in texts]
    path = write_jsonl(tmp_path / "labels.jsonl", examples)
    assert json.loads(tsheg("evaluate", "roles", path, "--json").stdout)["f1"] == 0
    assert tsheg("train", "roles", path, *options, "-o", tmp_path / "model").returncode == 0
    assert json.loads(tsheg("evaluate", "roles", path, "--model", tmp_path / "model", "--json").stdout)["f1"] == 100
    # Only the tags carry what was learned over to a new noun.
    noun = "རྟ" if options else "ལུག"
    assert spelled(f"ཁོང་གིས་{noun}་ཉོས།", models=[tmp_path / "model"]) == [("ཁོང", "CA"), (noun, "BL")]


def test_a_network_is_trained_from_unlabelled_text(tmp_path):
    texts = [story(seed, 1, 1) for seed in range(60)]
    path = write_jsonl(tmp_path / "labels.jsonl", [{"text": text, "chunks": roles(text)} for text in texts])
    (tmp_path / "plain.txt").write_text(story(99, 40, 5))
    result = tsheg("train", "roles", path, "--unlabelled", tmp_path / "plain.txt", "-o", tmp_path / "model")
    assert result.returncode == 0, result.stderr
    assert json.loads(tsheg("evaluate", "roles", path, "--model", tmp_path / "model", "--json").stdout)["f1"] > 80
    assert "started from" not in (tmp_path / "model/README.md").read_text()


@pytest.mark.parametrize(
    ("change", "cause"), [({"role": "XX"}, "is no role"), ({"end": 99}, "must lie"), ({"predicate": 0}, "its verb")]
)
def test_a_wrong_label_names_its_line(tmp_path, change, cause):
    row = marked("ཁོས་དེབ་ཉོས།", ("དེབ", "PT"))
    path = write_jsonl(tmp_path / "labels.jsonl", [row, row | {"chunks": [row["chunks"][0] | change]}])
    error = tsheg("evaluate", "roles", path).stderr
    assert "labels.jsonl, line 2" in error and cause in error


def test_accuracy_on_the_test_set(data):
    examples = list(map(from_row, project_labels().labelled_roles(data, "roles-bo-test.tsv")))
    assert score_chunks(examples, load_labeller().label([example.text for example in examples])).f1 >= 75


def test_threads_get_the_same_chunks():
    texts = [story(seed, 1, 1 + seed % 3) for seed in range(100)]
    expected, interval = list(map(roles, texts)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(roles, texts)) == expected
    finally:
        sys.setswitchinterval(interval)
