import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import story

import tsheg
from tsheg.models.words.segmented import evaluate, read_segmented
from tsheg.models.words.segmenter import load_segmenter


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
