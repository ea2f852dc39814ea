import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import story

import tsheg
from tsheg.models.folder import ModelFolder
from tsheg.models.words import features, lattice
from tsheg.models.words.segmented import evaluate, read_segmented
from tsheg.models.words.segmenter import load_segmenter
from tsheg.models.words.syllables import SPELLING, joins_next
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens


def test_fused_particles_digits_and_latin_are_words():
    assert tsheg.words("ངའི་སློབ་གྲྭར་Google ༢༠༢༤ ཡོད་པ་འདུག ཁོ།") == [
        *("ང", "འི་", "སློབ་གྲྭ", "ར་", "Google ", "༢༠༢༤ ", "ཡོད་པ་", "འདུག ", "ཁོ", "།")
    ]


@given(st.text(st.characters(min_codepoint=0xF00, max_codepoint=0xFDA) | st.sampled_from("པའིརས་། \na1")))
def test_words_join_to_the_text(text):
    words = tsheg.words(text)
    assert "".join(words) == text and all(words)


def test_a_users_word_is_kept_whole_even_before_a_fused_particle():
    text = "ཁོ་ཉི་ལྕང་རྟ་མགོའི་ནང་ཡོད།"
    assert "ཉི་ལྕང་རྟ་མགོ" not in tsheg.words(text)
    assert tsheg.words(text, user_words=["ཉི་ལྕང་རྟ་མགོ་"])[:3] == ["ཁོ་", "ཉི་ལྕང་རྟ་མགོ", "འི་"]


def test_accuracy_on_the_test_split(data):
    assert evaluate(load_segmenter(), read_segmented(str(data / "words/nanhai_news.test.jsonl.gz"))).f1 >= 92


def test_a_batch_gives_each_text_its_own_result():
    syllables = story(0, 4).replace("\n", " ").split("་")
    texts = ["་".join(syllables[at : at + size]) for at in range(200) for size in (1, 5)]
    assert tsheg.words_batch(texts) == [tsheg.words(text) for text in texts]


def test_a_particle_after_an_endless_syllable():
    syllable = "ཀ" + "\u0f35" * 300
    assert tsheg.words(f"{syllable}འི་ཡིན།")[:2] == [syllable, "འི་"]


def test_one_string_is_not_taken_for_a_list_of_words():
    with pytest.raises(tsheg.TshegError, match="user_words"):
        tsheg.words("ཀ་ཁ་", user_words="ཀ་ཁ")


def plain_slot(feature, first, second=0):
    return int(plain_extend(first + feature, second)) >> (64 - features.WEIGHT_BITS)


def plain_extend(prefix, key):
    return int(features.extend(*np.array([[prefix % 2**64], [key % 2**64]], np.uint64))[0])


def plain_score(text, labels, weights, classes):
    """Of one way to label a text, which has two more tokens on each side. None if the lattice does not allow it."""
    keys, stems, particles = (text[name].tolist() for name in ("key", "stem", "particle"))
    odd, joins, score, first, word = 0x9E3779B97F4A7C15, joins_next(text), 0, 2, 0
    for at, label in enumerate(labels, 2):
        if (label == features.INSIDE and not joins[at]) or (label == features.FUSED and not particles[at]):
            return None
        values = [
            *[(keys[at],), (keys[at - 1],), (stems[at + 1],), (stems[at + 2],), (keys[at - 1], keys[at])],
            *[(keys[at], stems[at + 1]), (keys[at + 1], stems[at + 2]), (keys[at - 2], keys[at - 1])],
            (plain_extend(keys[at - 1], keys[at]), stems[at + 1]),
            (plain_extend(keys[at], keys[at + 1]), stems[at + 2]),
            *[(keys[at + 1], particles[at]), (particles[at] * odd,), (stems[at],)],
        ]
        slots = [plain_slot(number, *each) + label for number, each in enumerate(values)]
        word = plain_extend(word, stems[at] if label == features.FUSED else keys[at])
        if label != features.INSIDE:
            shape, word_class = ((at - first) * 2 + label) * odd, classes.get(word >> 32, 0)
            if not word_class and at - first >= lattice.LONGEST_UNKNOWN_WORD:
                return None
            values = [(shape, word_class), (stems[at] + shape, word_class > 0), (keys[first] + shape, word_class > 0)]
            after = particles[at] if label == features.FUSED else stems[at + 1]
            values += [(word,), (word, keys[first - 1]), (word, after), (shape, word_class & 7)] * (word_class > 0)
            slots += [plain_slot(number, *each) for number, each in enumerate(values, 20)]
            first, word = at + 1, 0
        score += sum(weights[slots].tolist())
    return score


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["སློབ་", "གྲྭ་", "གྲྭའི་", "ཆེན་", "མོར་", "ཕྲུག་", "ཞབ་", "། ", "ལས "]), min_size=1, max_size=6))
def test_the_lattice_finds_the_best_of_all_labellings(syllables):
    model, tokens = ModelFolder.load("words", "bo").weights, Tokens.of(["".join(syllables)], TIBETAN)
    text = tokens.spellings.values(SPELLING, np.pad(tokens.ids, 1, mode="edge"))
    classes = dict(zip(model["fingerprints"].tolist(), model["classes"].tolist(), strict=True))
    every = itertools.product(range(features.LABELS), repeat=len(text) - 4)
    scores = {labels: plain_score(text, labels, model["weights"], classes) for labels in every}
    found = tuple(load_segmenter().label(tokens)[1:-1].tolist())
    assert scores[found] == max(score for score in scores.values() if score is not None)


def test_words_do_not_depend_on_the_blocks_of_the_search(monkeypatch):
    expected = tsheg.words(story(0, 9))
    monkeypatch.setattr(lattice, "_BLOCK", 3)
    assert tsheg.words(story(0, 9)) == expected
