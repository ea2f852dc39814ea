"""Thai: words from PyThaiNLP's dictionary, and the spaces that may end a sentence."""

import os
import re
from collections.abc import Callable
from functools import cache

import regex

from tsheg.text.language import Kind, Language, classify_words
from tsheg.text.unicode import INVISIBLE, LINE_BREAKS, SPACES, fold_brackets, nfc, tidy

TITLES = ("นาย", "นาง", "นางสาว", "เด็กชาย", "เด็กหญิง")
_LETTERS = "ก-ฮะ-ฺเ-ๅ็-๎"
_TONES = "่-๋"
_GAP = f"[{SPACES}{INVISIBLE}]*+"
_THAI_RUN = re.compile(f"[{_LETTERS}]")
# พ.ศ., น., ดร., พล.ต.อ. and the months, which are written on to the word before.
_ABBREVIATION = r"(?:(?:มี\.ค|เม\.ย|มิ\.ย|พล\.[ก-ฮ]|ดร|นพ|พญ|ผศ|รศ|[ก-ฮ](?=\.[ก-ฮ]{1,2}\.))\.(?:[ก-ฮ]{1,2}\.){0,3})"
_PIECE = regex.compile(
    rf"[{LINE_BREAKS}][\s{INVISIBLE}]*+"
    rf"|(?:{_ABBREVIATION}|(?<![{_LETTERS}])(?:[ก-ฮ]{{1,4}}\.){{1,4}}|(?<=\d)น\.){_GAP}"
    # The dictionary search is quadratic in a run's length.
    rf"|(?:(?!{_ABBREVIATION})[{_LETTERS}]){{1,500}}"
    rf"|{_GAP}[ๆฯ]"
    rf"|[{SPACES}]{_GAP}"
    r"|\d++(?:[.,:/]\d++)*+"
    r"|[[\p{L}\p{M}]--\p{Thai}]++"
    r"|.",
    regex.DOTALL | regex.V1,
)
_RESPELLINGS = [
    (re.compile(f"\u0e4d([{_TONES}]?)า"), "\\1ำ"),
    (re.compile(f"ำ([{_TONES}])"), "\\1ำ"),
    (re.compile(f"([{_TONES}])([ัิีึื])"), "\\2\\1"),
    (re.compile("เเ"), "แ"),
]
_MOST_PASSES = 8
_WORD = re.compile("(?:[เ-ไ]?[ก-ฮ][ะ-ฺๅ็-๎]{0,3}|[.ๆฯ]){2,}|[เ-ไ][ก-ฮ].*|[ก-ฮ][ะ-ฺๅ็-๎]{1,3}|[ๆฯณธ]")
_ARABIC_DIGITS = str.maketrans("๐๑๒๓๔๕๖๗๘๙", "0123456789")


def import_pythainlp() -> None:
    """Its dictionary and ORCHID tagger are in its wheel. This keeps it from writing to the home folder."""
    os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")
    os.environ.setdefault("PYTHAINLP_OFFLINE", "1")
    import pythainlp  # noqa: F401


@cache
def _segmenter() -> Callable[[str], list[str]]:
    import_pythainlp()
    from pythainlp.tokenize.newmm import segment

    return segment


def normalise(text: str) -> str:
    """NFC and the mistypings that look the same on screen. NFKC would split ำ."""
    text = nfc(tidy(text))
    for _ in range(_MOST_PASSES):
        before = text
        for pattern, replacement in _RESPELLINGS:
            text = pattern.sub(replacement, text)
        if text == before:
            break
        text = nfc(text)
    return text


def tokenise(text: str) -> list[str]:
    tokens: list[str] = []
    for piece in _PIECE.findall(text):
        if _THAI_RUN.match(piece) and "." not in piece:
            tokens += _segmenter()(piece)
        elif (
            tokens and tokens[-1] in TITLES and piece[0].isspace() and not piece.strip() and piece[0] not in LINE_BREAKS
        ):
            # A name follows, so this space is no candidate.
            tokens[-1] += piece
        else:
            tokens.append(piece)
    return tokens


def describe(token: str) -> tuple[Kind, str]:
    if token[0] in LINE_BREAKS:
        return Kind.BREAK, ""
    key = normalise(token).translate(_ARABIC_DIGITS).lower()
    if not key:
        return (Kind.MARK, " ") if token[0].isspace() else (Kind.PUNCTUATION, "")
    if _THAI_RUN.match(key) or key in "ๆฯ":
        return Kind.NATIVE, key
    return Kind.NUMBER if key[0].isdigit() else Kind.FOREIGN if key[0].isalpha() else Kind.PUNCTUATION, fold_brackets(
        key
    )


WORD_CLASSES = classify_words(
    oblique="ของ ใน จาก กับ แก่ แด่ ต่อ โดย ด้วย เพื่อ สำหรับ ตาม ถึง บน ระหว่าง เกี่ยวกับ ตั้งแต่",
    conjunction="และ หรือ แต่ รวมทั้ง ทั้ง",
    connective="ที่ ซึ่ง ว่า ก็ จึง เมื่อ ถ้า หาก เพราะ เนื่องจาก แม้ อย่าง เช่น คือ ดังนั้น ไม่ แล้ว ครับ ค่ะ นะ ๆ",
    determiner="นี้ นั้น ดังกล่าว ทุก บาง หลาย ต่าง ต่างๆ อื่น อีก แต่ละ เหล่านี้",
    pronoun="ผม ฉัน เรา เขา เธอ มัน คุณ พวกเขา",
    auxiliary="จะ ได้ เป็น มี ให้ อยู่ ไป มา ยัง กำลัง ต้อง อาจ ควร ถูก เคย สามารถ ขึ้น",
)

THAI = Language(
    code="th",
    name="Thai",
    script="Thai",
    unicode_block=range(0x0E00, 0x0E80),
    tokenise=tokenise,
    describe=describe,
    traits=lambda _, key: [f"class {WORD_CLASSES.get(key, 0)}"],
    normalise=normalise,
    is_well_formed=lambda key: _WORD.fullmatch(key) is not None,
    shingle_size=3,
    joiner="",
    word_classes=WORD_CLASSES,
)
