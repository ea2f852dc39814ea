import json
from dataclasses import replace

import numpy as np
import pytest
from support import SAMPLE, build, rows, story, write_texts
from support import tsheg as command

import tsheg
from tsheg.models.boundaries import correcting
from tsheg.models.boundaries.folded import FoldedNetwork
from tsheg.models.boundaries.labelled import Labelled, labelled_windows, read_labelled
from tsheg.models.boundaries.scoring import NetworkScorer
from tsheg.models.boundaries.splitter import Splitter, load_splitter
from tsheg.models.boundaries.windows import Windows
from tsheg.models.folder import ModelFolder
from tsheg.text.languages import LANGUAGES
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

TEXT = story(3, 30) + " ཇ་དང་། མར་ཉོས་ནས། ཁོ་ཕྱིན་སོང་། ཞེས་ཟེར། ཀ་ཁ། ག་ང། ཅ་ཆ། ཇ་ཉ།"


@pytest.fixture
def judged(monkeypatch):
    """How many candidates each call gave the network."""
    counts, logits = [], FoldedNetwork.logits
    monkeypatch.setattr(FoldedNetwork, "logits", lambda *given: counts.append(len(given[2])) or logits(*given))
    return counts


def test_the_network_judges_only_the_doubtful_unless_the_gate_is_off(judged):
    assert tsheg.split(TEXT) == tsheg.split(TEXT, gate=False)
    assert 0 < 2 * judged[0] < judged[1] == len(Windows.of(Tokens.of([TEXT], TIBETAN)))


@pytest.mark.parametrize("threshold", [0, 0.001, 0.5, 0.999, 1])
def test_the_gate_is_not_sure_near_the_threshold(threshold):
    windows = Windows.of(Tokens.of([TEXT], TIBETAN))
    gated, full = (load_splitter(gate=gate).probabilities(windows, threshold) for gate in (True, False))
    assert np.array_equal(gated >= threshold, full >= threshold)
    assert np.array_equal(gated[abs(gated - 0.5) < 0.48], full[abs(gated - 0.5) < 0.48])


def test_the_setting_and_the_option_turn_it_off(tmp_path, judged):
    build(SAMPLE, tmp_path / "out", {"sentences.gate": False, "mwes.enabled": False})
    document = rows(tmp_path / "out", "documents")[0]
    stored = [
        row["end_probability"] for row in rows(tmp_path / "out", "sentences") if row["doc_id"] == document["doc_id"]
    ]
    full, gated = ([np.float32(each[2]) for each in tsheg.spans(document["text"], gate=gate)] for gate in (False, True))
    assert stored == full != gated
    assert command("split", "--no-gate", stdin=TEXT).stdout == command("split", stdin=TEXT).stdout != ""


def test_a_correction_overrules_a_gate_that_is_sure_and_wrong():
    model, example = ModelFolder.load("boundaries", "bo"), Labelled.from_sentences(["ཁོ་ཕྱིན་སོང་། ", "ང་ནང་ལ་ཡོད།"])
    model = replace(model, weights=model.weights | {"gate.output.bias": np.array([-99], np.float16)})
    assert Splitter(model, "cpu").split([example.text]) == [[example.text]]
    assert not correcting.disagreements(correcting.corrected(model, [example]), [example])


def test_a_gate_is_trained_from_plain_text(tmp_path):
    small = write_texts(tmp_path / "small.jsonl", [TEXT])
    refused = command("train", "gate", small, "--from", "shipped", "-o", tmp_path / "model")
    assert refused.returncode == 1 and "60,000 candidates" in refused.stderr
    large = write_texts(tmp_path / "large.jsonl", [story(seed, 10, 10) for seed in range(700)])
    assert command("train", "gate", large, "--from", "shipped", "-o", tmp_path / "model").returncode == 0
    model, windows = ModelFolder.open(str(tmp_path / "model")), Windows.of(Tokens.of([story(999, 20)], TIBETAN))
    assert model.digest != ModelFolder.load("boundaries", "bo").digest
    assert NetworkScorer(model, "cpu").guesses(windows, 0.5)[1].mean() < 0.5
    assert tsheg.split(story(999, 20), model=tmp_path / "model") == tsheg.split(story(999, 20), gate=False)
    assert "tsheg train gate" in json.loads((tmp_path / "model/model.json").read_text())["provenance"]["command"]


@pytest.mark.parametrize("name", ["bo/dev", *(f"{code}/flores" for code in ("en", "de", "ro", "tr"))])
def test_the_shipped_gates_are_sure_of_most_and_agree_with_their_networks(data, name):
    windows, _ = labelled_windows(read_labelled(str(data / f"sentences/{name}.jsonl.gz")), LANGUAGES[name[:2]])
    model = ModelFolder.load("boundaries", name[:2])
    scorer, threshold = NetworkScorer(model, "cpu"), model.settings["threshold"]
    full = scorer.exact(windows, np.arange(len(windows)))
    assert scorer.guesses(windows, threshold)[1].mean() < 0.2
    assert np.mean((scorer.probabilities(windows, threshold) >= threshold) != (full >= threshold)) < 0.001


@pytest.mark.parametrize("change", [{"left": 0}, {"landmarks": 12}, {"left": -1, "right": 7}])
def test_settings_that_do_not_fit_the_weights_are_an_error(change):
    model = ModelFolder.load("boundaries", "bo")
    model.settings["gate"].update(change)
    with pytest.raises(tsheg.TshegError, match="damaged"):
        Splitter(model, "cpu").split([TEXT])
