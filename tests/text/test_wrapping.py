import gzip
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NO_MWES, build, rows, story, write_texts

from tsheg.text.unicode import tidy
from tsheg.text.wrapping import join_wrapped

ENGLISH = [
    "The council met on Monday to discuss the new bridge over the river, and agreed that work is to start soon. "
    "Residents can read the plans at the library until the end of May. The well-known ferry will run until it opens.",
    "Farmers on the far bank have asked for a wider lane, as their carts now take the long road through the hills. "
    "A second meeting will hear them. No date has been set for it, but the clerk expects one before the harvest.",
]
VERSE = "གངས་རི་དཀར་པོ་ཤར་ན་མཐོ། །\nཆུ་བོ་སྔོན་མོ་ལྷོ་རུ་འབབ། །\nསྤང་ཐང་ལྗང་ཁུ་ནུབ་ན་ཡངས། །\nཕ་ཡུལ་སྐྱིད་པོ་སེམས་ལ་འཁོར། །"
LIST = "\n".join(f"{number}. {story(number, 1, 1)[:45].rpartition('་')[0]}་" for number in range(1, 7))


def at_syllables(paragraph, width):
    lines = [""]
    for unit in re.findall(r"[^་ ]+[་། ]*", paragraph):
        if len((lines[-1] + unit).rstrip()) > width:
            lines.append("")
        lines[-1] += unit
    return [line.rstrip() for line in lines]


def folded(paragraph, width):
    return [paragraph[at : at + width] for at in range(0, len(paragraph), width)]


def wrap(paragraphs, wrapper, width, gap="\n\n"):
    return gap.join("\n".join(wrapper(paragraph, width)) for paragraph in paragraphs)


@pytest.mark.parametrize("width", [40, 60, 80, 120])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("paragraphs", "wrapper"),
    [(story(0, 4).split("\n"), at_syllables), (story(0, 4).split("\n"), folded), (ENGLISH, textwrap.wrap)],
    ids=["syllables", "characters", "English"],
)
def test_wrapped_paragraphs_are_joined(paragraphs, wrapper, width, line_end):
    joined = tidy(join_wrapped(wrap(paragraphs, wrapper, width).replace("\n", line_end)))
    assert joined.replace(" ", "").split("\n") == [paragraph.replace(" ", "") for paragraph in paragraphs]
    assert wrapper is folded or joined.split("\n") == paragraphs


def test_tibetan_wrapped_at_its_spaces_is_joined():
    paragraphs = [re.sub("(?<=ནས)་|(?<=་ལ)་", "། ", line) for line in story(1, 4, 8).split("\n")]
    assert tidy(join_wrapped(wrap(paragraphs, textwrap.wrap, 100))).split("\n") == paragraphs


def test_headings_verse_and_lists_keep_their_lines_among_wrapped_prose():
    first, second = story(2, 2, 8).split("\n")
    kept = ["ཁ་བྱང་།", first, *VERSE.split("\n"), "ལེའུ་གཉིས་པ་", *LIST.split("\n"), second]
    text = wrap(kept, at_syllables, 80, gap="\n").replace(LIST, LIST + "\n")
    assert tidy(join_wrapped(text)).split("\n") == kept


@pytest.mark.parametrize(
    "text",
    [
        story(0, 20),
        story(0, 20, 1),
        "\n".join([VERSE] * 5),
        "\n".join([VERSE.replace("། །", "་")] * 5),
        LIST,
        "The river runs beside the mill at dawn\nAnd carries off the leaves of yesterday\n"
        "The miller wakes and walks across the lawn\nTo watch the water take the night away",
        "the rain has come again to the valley\nand the road is gone\nwe wait by the stove for the boots to dry\n"
        "and nobody speaks of it\nuntil the evening bus goes by without us",
        "Bridge to open in spring after two years of delays and a long dispute\n" + "\n".join(ENGLISH),
        "As [2a] and [3b] show,\nit holds.",
    ],
    ids=range(9),
)
def test_other_text_is_left_alone(text):
    assert join_wrapped(text) == text


def test_hyphens_at_the_ends_of_lines():
    filler = "and then the long report of the committee went on to name the"
    ends = [("inter", "national"), ("Ein", "und"), ("well", "known"), ("com", "pany")]
    text = "The well-known " + "".join(f"{filler[11 * (not n) :]} {a}-\n{b} " for n, (a, b) in enumerate(ends))
    assert all(
        f" {word} " in join_wrapped(text + ".") for word in ("international", "Ein- und", "well-known", "company")
    )


def test_thai_is_joined_only_at_a_margin():
    sentence = "ชาวบ้านช่วยกันซ่อมสะพานไม้ข้ามคลองหลังฝนตกหนักติดต่อกันสามวันจนน้ำท่วมถนนสายหลักของหมู่บ้านและโรงเรียนต้องปิด"
    assert tidy(join_wrapped("\n".join(folded(sentence * 4, 70)))) == sentence * 4
    lines = "\n".join(sentence[start:] for start in (0, 7, 14, 7, 18, 14))
    assert join_wrapped(lines) == lines


def test_woodblock_marks_go():
    paragraph = story(3, 1, 12)
    lines = at_syllables(paragraph, 150)
    text = "[1b]\n" + "".join(f"[1b.{n}]{line}\n" + "[2a]\n" * (n == 2) for n, line in enumerate(lines, 1))
    assert tidy(join_wrapped(text)) == paragraph


def test_a_build_joins_lines_and_removes_folio_marks(tmp_path):
    article, treatise = story(4, 4), story(5, 1, 12)
    woodblock = "".join(f"[1b.{n}]{line}\n" for n, line in enumerate(at_syllables(treatise, 150), 1))
    crawl = write_texts(tmp_path / "a.jsonl", [wrap(article.split("\n"), at_syllables, 60), woodblock])
    build(crawl, tmp_path / "out", NO_MWES)
    assert {row["text"] for row in rows(tmp_path / "out", "documents")} == {article, treatise}


def test_the_real_woodblock_text(data):
    joined = tidy(join_wrapped(gzip.decompress((data / "crawls/derge_tengyur.txt.gz").read_bytes()).decode()))
    assert "[" not in joined and joined.count("\n") < 5 and "་ " not in joined


@given(
    st.lists(st.sampled_from(["ཀ་ཁོ་", "ང་། ", "ག", "\n", "\n", " ", "word ", "ไทย", "1.", "ཅ་ཆུ་ཇ་" * 6]), max_size=80)
)
def test_only_whitespace_changes(pieces):
    text = "".join(pieces)
    assert "".join(join_wrapped(text).split()) == "".join(text.split())
