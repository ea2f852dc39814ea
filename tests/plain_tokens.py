"""The scanners' rules as regular expressions: slow, but short enough to check by eye."""

import re

import regex

from tsheg.text import thai, tibetan
from tsheg.text.unicode import CLOSING_BRACKETS, CLOSING_QUOTES, INVISIBLE, LINE_BREAKS, SPACES

BREAK = rf"[{LINE_BREAKS}][\s\x1c-\x1f{INVISIBLE}]*+"
GAP = f"[{SPACES}{INVISIBLE}]"
NUMBER = r"\d++(?:[.,:/]\d++)*+"


def tibetan_tokens(text):
    letters, shads, digits, filler = tibetan.LETTERS, tibetan.SHADS, tibetan.DIGITS, f"[་༌{SPACES}{INVISIBLE}]*+"
    closers = re.escape(CLOSING_QUOTES + CLOSING_BRACKETS)
    after_stroke = "|".join(
        f"(?<=[ཀགཤ]{vowel}{closer}.)"
        for vowel in ("", f"[{tibetan.VOWELS}]")
        for closer in ("", f"[{CLOSING_QUOTES}{INVISIBLE}]")
    )
    tokens = [
        f"[{letters}](?:(?<!{tibetan.VISARGA})[{letters}])*+",
        f"(?:[{CLOSING_QUOTES}]{filler})?[{shads}](?:{filler}[{shads}{closers}])*+",
        f"[{digits}]++(?:[།.,:/][{digits}]++)*+",
        f"[{tibetan.HEAD_MARKS}]++(?:{filler}[{shads}])*+",
        "(?:[^\\W\\d_\u0f00-\u0fff][\u0300-\u036f\u0900-\u0963]*+)++",
        ".",
    ]
    text = re.sub(f"[{SPACES}](?:{after_stroke})(?!{filler}[{shads}])", "།", text)
    return re.findall(f"{BREAK}|(?:{'|'.join(tokens)}){filler}", text, re.DOTALL)


def latin_tokens(text, titles, dotted, openers):
    titles, dotted, openers = (
        "|".join(map(regex.escape, sorted(words, key=len, reverse=True))) for words in (titles, dotted, openers)
    )
    footnote = r"(?:\[(?:\d[\d,–\- ]{0,12}|[a-z]|\p{L}{2,12} (?:\d{1,3}|needed))\]|[⁰¹²³⁴-⁹†‡])"
    tokens = [
        r"(?:https?://|www\.)[^\s\x1c-\x1f<>]{0,2000}[\w/=]",
        titles,
        rf"(?!(?:{dotted}){GAP})(?:\p{{Lu}}\.-?){{1,2}}(?={GAP}++(?!(?:{openers})\s)\p{{Lu}})",
        r"(?:\p{L}{1,3}\.){1,6}\p{L}{1,2}(?=\.)",
        r"\p{L}[\p{L}\p{M}\xad]*+(?:['’-]\p{L}[\p{L}\p{M}\xad]*+)*+",
        NUMBER,
        rf"""[.!?;:…](?:[.!?;:…"'“”‘’«»‹›)\]]| \.|{footnote}|{GAP}[»”](?!\S))*+""",
        ".",
    ]
    return regex.findall(f"{BREAK}|(?:{'|'.join(tokens)}){GAP}*+", text, regex.DOTALL)


def thai_tokens(text):
    thai.import_pythainlp()
    from pythainlp.tokenize.newmm import segment

    attached = r"(?:(?:มี\.ค|เม\.ย|มิ\.ย|พล\.[ก-ฮ]|ดร|นพ|พญ|ผศ|รศ|[ก-ฮ](?=\.[ก-ฮ]{1,2}\.))\.(?:[ก-ฮ]{1,2}\.){0,3})"
    pieces = [
        BREAK,
        rf"(?:{attached}|(?<![{thai.LETTERS}])(?:[ก-ฮ]{{1,4}}\.){{1,4}}|(?<=\d)น\.){GAP}*+",
        rf"(?P<run>(?:(?!{attached})[{thai.LETTERS}]){{1,500}})",
        f"{GAP}*+[ๆฯ]",
        f"[{SPACES}]{GAP}*+",
        NUMBER,
        r"[[\p{L}\p{M}]--\p{Thai}]++",
        ".",
    ]
    tokens = []
    for piece in regex.finditer("|".join(pieces), text, regex.DOTALL | regex.V1):
        if piece["run"]:
            tokens += segment(piece[0])
        elif tokens and tokens[-1] in thai.TITLES and re.fullmatch(f"[{SPACES}]+", piece[0]):
            tokens[-1] += piece[0]
        else:
            tokens.append(piece[0])
    return tokens
