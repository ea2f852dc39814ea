import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import story

import tsheg
from tsheg.models.boundaries import folded
from tsheg.models.boundaries.batches import window_logits
from tsheg.models.boundaries.evaluation import evaluate
from tsheg.models.boundaries.labelled import labelled_windows, read_labelled
from tsheg.models.boundaries.network import BoundaryNetwork, Shape
from tsheg.models.boundaries.scoring import NetworkScorer
from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.boundaries.windows import Windows
from tsheg.models.folder import ModelFolder, Provenance
from tsheg.models.reading.components import common_components
from tsheg.text.languages import LANGUAGES
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens, tokenise


@pytest.mark.parametrize(
    "marked",
    [
        "གངས་བབས་འདུག ‖ཁོ་ཕྱི་ལ་ཡོད།",
        "ཤ་དང་། མར་ཉོས་སོང་།",
        "ཆོས་ཡིན་ནོ། །‖དེ་ནི་མེད་དོ། །",
        "འདི་རེད། ‖༄༅། །ཉེ་ལམ་གྱི་གནས་ཚུལ།",
        "གངས་བབས་སོང་‖༄༅། །ཉེ་ལམ་གྱི་གནས་ཚུལ།",
        "ཁོས་“འགྲོ་གི་ཡིན” ‖༄༅༅། །ཉེ་ལམ་གྱི་གནས་ཚུལ།",
        "ཁོས་《༄༅། །གངས་རིའི་གཏམ》ཞེས་པ་བཀླགས།",
        "ཡིག་མགོ་༄འདི་ལྟར་འབྲི་དགོས།",
        "མོས་ང་སྨན་པ་ཡིན། ཞེས་ལབ་སོང་།",
        "ཁོ་ཕྱིན་སོང་།‖ང་ནང་ལ་ཡོད།",
        "ཁོས་“ང་འགྲོ་གི་ཡིན།” ཞེས་བཤད་སོང་། ‖མོ་བསྡད་འདུག",
        "༢༠༡༩།༣།༡༠ ཉིན་ཁོ་སླེབས་སོང་།",
        "ཇ་དང་\n\n‖་་་\r\n‖འོ་མ།\n",
    ],
)
def test_tibetan_boundaries(marked):
    assert tsheg.split(marked.replace("‖", "")) == marked.split("‖")


@pytest.mark.parametrize("code", LANGUAGES)
@given(text=st.text(st.characters(min_codepoint=0xF00, max_codepoint=0xFDA) | st.sampled_from('ག། \n\r"”Aa.?ก\ud800')))
def test_pieces_join_to_the_text(code, text):
    pieces = tsheg.split(text, code)
    assert "".join(pieces) == text
    assert all(piece and len(piece.strip().splitlines()) <= 1 for piece in pieces)


@pytest.mark.parametrize("text", ["", "།།། །", "ཀ" * 1_000_000, " " * 1_000_000, "། " * 200_000], ids=len)
def test_text_without_a_boundary(text):
    assert tsheg.split(text) == ([text] if text else [])


@pytest.mark.parametrize(
    ("old", "new"),
    [("། ", "།"), (" ", "\xa0 "), ("ང་།", "ང།"), ("ང་།", "ང༌།"), ("་", "་་"), ("ག ", "ག། "), ("གས་", "ཊ་")],
)
def test_spacing_and_spelling_do_not_change_the_probabilities(old, new):
    text = story(1) + " ཚོགས་པ་དང་། ཁོ་རེད།"
    plain, variant = (
        load_splitter().probabilities(Windows.of(Tokens.of([t], TIBETAN))) for t in (text, text.replace(old, new))
    )
    assert old in text
    np.testing.assert_allclose(variant, plain, atol=1e-5)


def test_a_batch_gives_each_text_its_own_result():
    texts = [story(seed) for seed in range(9)] + ["", "ཀ", "“ཀ། ཁ"]
    assert tsheg.split_batch(texts) == [tsheg.split(text) for text in texts]


@pytest.mark.parametrize("shape", [Shape(), Shape(left=0, right=3, embedding=5, hidden=7)], ids=["usual", "odd"])
def test_the_folded_network_computes_what_torch_does(shape, monkeypatch):
    monkeypatch.setattr(folded, "_BATCH", 8)
    torch.manual_seed(0)
    vocabulary = common_components(Tokens.of([story(3)], TIBETAN), 100)
    model = BoundaryNetwork(shape, vocabulary).to_folder("bo", 0.5, Provenance("", "", ""))
    windows = Windows.of(Tokens.of([story(2, 20), "Lhasa ༢༠། “ཀ། ཁ”"], TIBETAN))
    expected = window_logits(BoundaryNetwork.from_folder(model).double(), windows).numpy()
    assert len(windows) > 40
    network, rows = folded.FoldedNetwork(model), np.arange(len(windows))
    np.testing.assert_allclose(network.logits(windows, rows), expected, atol=2e-4)
    assert network.logits(windows, rows[::-3].copy()).tolist() == network.logits(windows, rows)[::-3].tolist()


@pytest.mark.parametrize("gate", [True, False])
def test_the_gpu_scorer_decides_as_the_cpu_does(monkeypatch, gate):
    """Without a GPU, the same torch network runs in half precision on the CPU."""
    if not torch.cuda.is_available():
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(BoundaryNetwork, "to", lambda network, device: network)
    model, windows = ModelFolder.load("boundaries", "bo"), Windows.of(Tokens.of([story(4, 20)], TIBETAN))
    scorers = [NetworkScorer(model, device, gate) for device in ("cpu", "cuda")]
    for threshold in np.quantile(scorers[0].probabilities(windows, 0.5), [0.2, 0.5, 0.8], method="nearest"):
        on_cpu, on_gpu = (scorer.probabilities(windows, threshold) for scorer in scorers)
        assert np.array_equal(on_cpu >= threshold, on_gpu >= threshold)
        assert np.abs(on_cpu - on_gpu).max() < 0.01


def test_a_smaller_batch_follows_running_out_of_memory():
    network = BoundaryNetwork.from_folder(ModelFolder.load("boundaries", "bo"))
    windows = Windows.of(Tokens.of([story(2, 9)], TIBETAN))
    expected = window_logits(network, windows)

    def refuse_large_batches(_, inputs):
        if len(inputs[0]) > 5:
            raise torch.OutOfMemoryError

    network.register_forward_pre_hook(refuse_large_batches)
    torch.testing.assert_close(window_logits(network, windows), expected, atol=1e-4, rtol=0)


def test_max_length_cuts_at_the_likeliest_candidate():
    first, second = "ཇ་དང་། མར་ཉོས་སོང་། ", "ཤ་དང་། ཚྭ་ཉོས་སོང་།"
    assert tsheg.split(first + second, threshold=1) == [first + second]
    assert tsheg.split(first + second, threshold=1, max_length=25) == [first, second]
    assert len(tsheg.split(first + second, threshold=1, max_length=5)) == 4


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_an_error():
    with pytest.raises(tsheg.TshegError, match="no GPU"):
        tsheg.split("ཀ", device="cuda")


def test_accuracy_and_calibration_on_the_dev_set(data):
    examples = read_labelled(str(data / "sentences/bo/dev.jsonl.gz"))
    assert evaluate(load_splitter(), examples).f1 >= 97
    windows, labels = labelled_windows(examples, TIBETAN)
    probabilities, labels = load_splitter().probabilities(windows)[np.isfinite(labels)], labels[np.isfinite(labels)]
    gaps = np.bincount((probabilities * 10).astype(int), probabilities - labels)
    assert np.abs(gaps).sum() / len(labels) < 0.015


def test_half_precision_stays_within_the_rescored_band(data):
    network = BoundaryNetwork.from_folder(ModelFolder.load("boundaries", "bo"))
    windows, _ = labelled_windows(read_labelled(str(data / "sentences/bo/dev.jsonl.gz")), TIBETAN)
    full = torch.sigmoid(window_logits(network, windows))
    assert (torch.sigmoid(window_logits(network.half(), windows)) - full).abs().max() < 0.01


@pytest.mark.parametrize("wrong", [{"texts": "ཀ"}, {"texts": [None]}, {"threshold": 50}, {"max_length": 0}], ids=str)
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(tsheg.TshegError):
        tsheg.split_batch(**{"texts": ["ཀ"]} | wrong)


def test_the_visarga_ends_a_syllable():
    assert tokenise("ཨཱཿཧཱུཾ་ཀཿ་ཐོག", TIBETAN) == ["ཨཱཿ", "ཧཱུཾ་", "ཀཿ་", "ཐོག"]


def test_the_start_of_the_next_text_changes_no_probability():
    texts, splitter = ["He moved to the U.S. Then left.", "\u200bAnother text."], load_splitter("en")
    together, alone = (
        splitter.probabilities(Windows.of(Tokens.of(each, splitter.language))) for each in (texts, texts[:1])
    )
    np.testing.assert_allclose(together, alone, atol=1e-5)
