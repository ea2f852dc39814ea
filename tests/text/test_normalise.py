import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsheg.text.language import Kind
from tsheg.text.languages import LANGUAGES
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

ANY_TEXT = st.text(
    st.characters(min_codepoint=0xF00, max_codepoint=0xFDA)
    | st.characters(min_codepoint=0xE01, max_codepoint=0xE5B)
    | st.sampled_from('ག་། \n\r\xa0\u200b\u2028aİş.!"”)1\u0f7c\u0fb1\u0f7e'),
    max_size=40,
)


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
@settings(max_examples=300)
@given(text=ANY_TEXT)
def test_normalising_is_idempotent_nfc_and_tokens_tile(language, text):
    once = language.normalise(text)
    assert language.normalise(once) == once
    assert unicodedata.is_normalized("NFC", once)
    assert sum(map(len, language.tokenise("\n" + text))) == len(text) + 1


@settings(max_examples=500)
@given(texts=st.lists(ANY_TEXT | st.text("ཀགཤང\u0f72་། ”༄1\n\u200b\ud800", max_size=30), max_size=3))
def test_seams_change_no_token(texts):
    tokens = Tokens.of(texts, TIBETAN)
    whole = [TIBETAN.tokenise("\n" + text) for text in [*texts, ""]]
    assert [tokens.spellings[at] for at in tokens.ids] == [token for text in whole for token in text]
    assert np.diff(tokens.text_starts).tolist() == list(map(len, whole[:-1]))


@pytest.mark.parametrize(
    ("code", "typed", "right"),
    [
        ("bo", "\u0f66\u0f7c\u0fb1", "\u0f66\u0fb1\u0f7c"),
        ("bo", "\u0f68\u0f7e\u0f7c", "\u0f68\u0f7c\u0f7e"),
        ("bo", "\u0f00", "\u0f68\u0f7c\u0f7e"),
        ("bo", "\u0f40\u0f77", "\u0f40\u0fb2\u0f71\u0f80"),
        ("bo", "དང༌།\xa0 \u200bཁོ\r\n\r\n ༢༠ Lhasa ཚོཊ ", "དང་། ཁོ\n༢༠ Lhasa ཚོཊ"),
        ("th", "น\u0e4d\u0e49า เเละ ทำ", "น้ำ และ ทำ"),
        ("ro", "Ştiinţă", "Știință"),
        ("tr", "şişe I\u0307zmir", "şişe İzmir"),
    ],
)
def test_normal_forms(code, typed, right):
    assert LANGUAGES[code].normalise(typed) == right


def words(text, code="bo"):
    return Tokens.of([text], LANGUAGES[code]).words_by_text()[0].tolist()


def test_keys_fold_spelling_but_keep_vowels():
    assert words("སོང་། ཚོགས་པ ༢༠") == words("སོང།ཚོཊ་་པ 20") == words("སོང༌། ཚོགས༌པ་ ༢༠")
    assert len({*words("སྐུ་སྒོ་སྤྱི་ས")}) == 4
    assert words("İZMİR IRMAK", "tr") == words("izmir ırmak", "tr")


@pytest.mark.parametrize(
    ("text", "marks"),
    [("འདུག ང", 1), ("ཡིན་གི ང", 1), ("ཁང ང", 0), ("ནོ། །འདི", 1), ("༄༅། །གསར", 0), ("༢༠༡༤།༥།༢༣", 0), ("འདུག” ང", 1)],
)
def test_candidates(text, marks):
    assert (Tokens.of([text], TIBETAN).kinds == Kind.MARK).sum() == marks


@pytest.mark.parametrize("signs", ["\u0f74\u0f72", "\u0f73"])
def test_an_endless_stack_of_signs_is_normalised(signs):
    assert TIBETAN.normalise("ཀ" + signs * 100_000).count("\u0f72") == 100_000
