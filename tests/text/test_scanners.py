import json
import lzma

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_tokens import latin_tokens, thai_tokens, tibetan_tokens

from tsheg.text.arrays import code_points, edges_of
from tsheg.text.scanners.latin import LatinScanner
from tsheg.text.thai import THAI
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens, cut

ANYWHERE = [*' \n\r\x1c\xa0\u200b\u2028\ud800\0"”’)(1a_é²\u0301.,/', "😀"]
TIBETAN_PARTS = [*"ཀགཤང\u0f72\u0f7f\u0f90་༌།༎༄༅༈༡༽》", "། །"]
LATIN_PARTS = [
    *"JPÖUSxы.!?:…-'»[]<=†\xad",
    *["Dr", "e.g", "U.S", ". ", " .", "The", "Then", "Smith", "www", "https://", "[a]", "[12, 3]", "note", " needed"],
]
THAI_PARTS = [
    *"กรนพศเแโไะัาำิีืุ่้็์ๆฯ๑",
    *["นาย", "นางสาว", "ดร", "มี.ค.", "พล.", "เรียน", "ตา", "กลม", "ตาก", "ลม", "การ", "จันทร์", "มา", "มาก"],
]
LISTS = {"titles": ["Dr.", "e.g.", "e."], "dotted": ["U.S.", "U.S.J."], "openers": ["The", "Then"]}


def texts_of(parts):
    return st.lists(st.lists(st.sampled_from(2 * parts + ANYWHERE), max_size=25).map("".join), max_size=3)


def check(texts, language, plain):
    tokens, expected = Tokens.of(texts, language), [plain("\n" + text) for text in [*texts, ""]]
    assert tokens.spellings.strings(tokens.ids) == [token for text in expected for token in text]
    assert np.diff(tokens.text_starts).tolist() == list(map(len, expected[:-1]))


@settings(max_examples=1000)
@given(texts_of(TIBETAN_PARTS))
def test_tibetan(texts):
    check(texts, TIBETAN, tibetan_tokens)


@settings(max_examples=1000)
@given(texts_of(THAI_PARTS))
def test_thai(texts):
    check(texts, THAI, thai_tokens)


@settings(max_examples=1000)
@given(texts_of(LATIN_PARTS))
def test_latin(texts):
    texts = ["\n" + text for text in [*texts, ""]]
    edges = LatinScanner(**LISTS)(code_points("".join(texts)), edges_of(texts)[:-1])
    assert cut("".join(texts), edges.tolist()) == [token for text in texts for token in latin_tokens(text, **LISTS)]


@pytest.mark.parametrize("text", ["ตากลม" * 300, "มาก" * 400, "ก" * 1200, "นาย ก.ข. 9.30น. เด็กชาย  ดี ๆ"], ids=len)
def test_long_and_tangled_thai(text):
    check([text], THAI, thai_tokens)


def test_real_thai_is_cut_as_pythainlp_cuts_it(data):
    with lzma.open(data / "sentences/th/thaigov_unlabelled.jsonl.xz") as file:
        check([json.loads(line)["text"] for line in file.readlines()[:150]], THAI, thai_tokens)
