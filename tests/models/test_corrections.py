import numpy as np
import pytest
from support import story, tsheg, write_jsonl

from tsheg import TshegError, split
from tsheg.models.boundaries.correcting import corrected, disagreements
from tsheg.models.boundaries.evaluation import evaluate
from tsheg.models.boundaries.labelled import Labelled, from_row, read_labelled
from tsheg.models.boundaries.splitter import Splitter, load_splitter
from tsheg.models.boundaries.windows import Windows
from tsheg.models.folder import ModelFolder
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

SHIPPED = ModelFolder.load("boundaries", "bo")


def reversals(texts, count, to_end):
    """`count` corrections, each the opposite of what the shipped model does. None for `to_end` takes both kinds."""
    windows = Windows.of(Tokens.of(texts, TIBETAN))
    is_cut, owners = load_splitter().probabilities(windows) >= 0.5, windows.tokens.text_of(windows.positions)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(is_cut != to_end))[:count]
    offsets = [frozenset([offset]) for offset in windows.offsets[rows].tolist()]
    return [
        Labelled(texts[owners[row]], *((frozenset(), offset) if is_cut[row] else (offset, frozenset())))
        for row, offset in zip(rows, offsets, strict=True)
    ]


@pytest.mark.parametrize(("count", "to_end"), [(1, True), (1, False), (20, False), (60, None)])
def test_every_correction_is_followed(count, to_end):
    examples = reversals(["ཤ་དང་། " + story(seed, 1, 8) for seed in range(20)], count, to_end)
    assert len(disagreements(SHIPPED, examples)) == count
    assert not disagreements(corrected(SHIPPED, examples), examples)


@pytest.mark.parametrize("to_end", [True, False, None])
def test_a_thousand_corrections_cost_under_a_point_elsewhere(data, to_end):
    texts = [example.text for example in read_labelled(str(data / "sentences/bo/train.jsonl.gz"))]
    examples, dev = reversals(texts, 1000, to_end), read_labelled(str(data / "sentences/bo/dev.jsonl.gz"))
    model = corrected(SHIPPED, examples)
    assert not disagreements(model, examples)
    assert evaluate(Splitter(model), dev).f1 > evaluate(load_splitter(), dev).f1 - 1


def test_a_correction_holds_in_other_text_and_after_further_corrections(tmp_path):
    first, second = "ཁོས་ཤ་དང་། ", "མར་ཉོས་སོང་། "
    write_jsonl(tmp_path / "a.jsonl", [{"sentences": [first, second]}])
    (tmp_path / "b.txt").write_text("གངས་བབས་འདུག ཁོ་ཕྱི་ལ་ཡོད།\n")
    for name, file, start in (("a", "a.jsonl", "shipped"), ("b", "b.txt", "a")):
        result = tsheg("train", "boundaries", file, "--from", start, "-o", name, cwd=tmp_path)
        assert "follows 1 of 1 corrections" in result.stdout, result.stderr
    text = ["ཁ་སང་ཆར་པ་བབས་སོང་། ", first, second, "གངས་བབས་འདུག ཁོ་ཕྱི་ལ་ཡོད།"]
    assert split("".join(text), model=tmp_path / "b") == text


def test_labels_that_cannot_be_followed_are_shown(tmp_path):
    (tmp_path / "fix.txt").write_text("ཤ་དང་།\nམར་ཉོས།\n\nཤ་དང་། མར་ཉོས།\n\nཁོ་རེད\nང་ཡིན།\n")
    said = tsheg("train", "boundaries", "fix.txt", "--from", "shipped", "-o", "model", cwd=tmp_path).stdout
    assert "follows 0 of 2" in said and "ཁོ་རེད ‖ང་ཡིན།" in said


def test_a_corrected_model_keeps_its_threshold(tmp_path):
    (tmp_path / "fix.txt").write_text("We met at noon. Then we ate.\n")
    tsheg("train", "boundaries", "fix.txt", "--from", "shipped", "--language", "en", "-o", "model", cwd=tmp_path)
    assert load_splitter("en", str(tmp_path / "model")).threshold == load_splitter("en").threshold != 0.5


@pytest.mark.parametrize(
    "sentences", [["Call the method client.The other way fails."], ["1. ", "Open the door of the old shed."]]
)
def test_a_correction_overrules_the_layout(sentences):
    shipped, text = ModelFolder.load("boundaries", "en"), "".join(sentences)
    assert split(text, "en") != sentences
    assert Splitter(corrected(shipped, [Labelled.from_sentences(sentences)])).split([text]) == [sentences]


def test_a_correction_does_not_depend_on_the_space_after_its_text():
    model = corrected(ModelFolder.load("boundaries", "en"), [Labelled.from_sentences(["It was cold. We left early. "])])
    assert Splitter(model).split(["It was cold. We left early."]) == [["It was cold. We left early."]]


@pytest.mark.parametrize("offset", [16, 17])
def test_a_label_may_stand_on_either_side_of_a_space(offset):
    text = "วันนี้อากาศดีมาก และลมก็เย็นสบาย"
    model = corrected(ModelFolder.load("boundaries", "th"), from_row({"text": text, "ends": [offset]}))
    assert Splitter(model).split([text]) == [[text[:17], text[17:]]]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"ends": [99]}, "from 0 to 9"),
        ({"ends": "5"}, "must be a list"),
        ({"ends": [], "not_end": [5]}, "should be"),
        ({"ends": [5], "not_ends": [5]}, "in both"),
    ],
)
def test_a_wrong_label_names_its_line(tmp_path, labels, cause):
    path = write_jsonl(tmp_path / "fix.jsonl", [{"text": "One. Two.", "not_ends": [5]}, {"text": "One. Two."} | labels])
    with pytest.raises(TshegError, match=f"line 2: .*{cause}"):
        read_labelled(str(path))
