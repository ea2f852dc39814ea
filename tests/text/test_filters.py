import pytest
from support import story

from tsheg.settings import FilterSettings
from tsheg.text.filters import first_rejection, measure
from tsheg.text.languages import LANGUAGES
from tsheg.text.tokens import Tokens

GERMAN = "Der Zug ist am Morgen nicht gefahren, weil die Strecke von einem Baum blockiert war und es noch dunkel war."
TURKISH = "Bu sabah tren gelmedi ve yolcular bir saat kadar bekledi ama kimse bir açıklama için gelmedi, bu çok kötü."


def reason(text, code="bo", **settings):
    language = LANGUAGES[code]
    text = language.normalise(text)
    (document,) = measure([text], Tokens.of([text], language), FilterSettings(**settings))
    return (first_rejection(document, FilterSettings(**settings)) or [None])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (story(0), None),
        (story(0) + " Photo AFP \ue001 \uf309", None),
        ("ཨོཾ་མ་ཎི་པདྨེ་ཧཱུྃ། ཀརྨ་པ་དང་པཎྜི་ཏ་ཚོཊ་པར་ཕེབས་སོང་། བཛྲ་གུ་རུ་སིདྡྷི།", None),
        (" \n", "empty"),
        ("བཀྲ་ཤིས་བདེ་ལེགས།", "too_short"),
        (GERMAN, "wrong_script"),
        (story(0, 1, 1) * 20, "repetitive"),
        ("་".join("ཀཁཅཆཇཉཏ"[at:] + "ཐཕཙ"[: at % 3 + 1] for at in range(7)) * 2, "malformed_syllables"),
        (story(0).encode().decode("latin-1"), "mojibake"),
        (story(0).encode().decode("cp1252", "replace"), "mojibake"),
        (story(0).encode().decode("gbk", "replace"), "mojibake"),
        (story(0).replace("ོ", "\uf35a"), "legacy_encoding"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_reasons(text, expected):
    assert reason(text) == expected


def test_a_threshold_can_be_set():
    assert reason("བཀྲ་ཤིས་བདེ་ལེགས།", min_length=2) is None


def test_languages_of_one_script_are_told_apart():
    assert [reason(GERMAN, code) for code in ("de", "en", "th")] == [None, "wrong_language", "wrong_script"]
    assert [reason(TURKISH, code) for code in ("tr", "de")] == [None, "wrong_language"]
