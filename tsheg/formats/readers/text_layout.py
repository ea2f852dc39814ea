"""Whether blank lines in a text file part documents or only paragraphs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from tsheg.text.wrapping import in_metre, join_wrapped

# A line of prose has at least this many characters. Most verse, headings and list items have fewer.
_PROSE_LINE = 60
# So many sections of several paragraphs each are rare in one article.
_MANY_BLOCKS, _VERY_MANY_BLOCKS = 10, 50
_LONGER_THAN_A_PARAGRAPH = 1500
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")
# The commonest signs that one sentence ends and another follows: a Tibetan final verb or particle, a full stop.
_SENTENCE_SEAM = re.compile(
    r"(?:(?:རེད|ཡིན|ཡོད|སོང|བྱུང|་[ངདནརལསཏ]ོ|འོ)་?།[ །]*+|འདུག[ །]++)(?![ཞཅ]ེས|ཟེར|སྙམ)[ཀ-ཬ]"
    r"|[a-zßäöüăâîșțçğış]{4}[.?!] [A-ZÄÖÜÎȘȚÇİŞ][^\W\d]"
)


@dataclass(frozen=True)
class Blocks:
    are_documents: bool
    lines_are_sentences: bool = False


def judge_blocks(sample: str) -> Blocks:
    """A document in a collection has several lines of prose. A block of an article is a paragraph or a stanza."""
    sample = re.sub(r"\r*\n|\r", "\n", sample).strip("\n")
    gaps = _BLANK_LINES.findall(sample)
    # A program writes one empty line between documents, and no spaces around a line.
    is_regular = 20 * sum(gap != "\n\n" for gap in gaps) <= len(gaps)
    is_tidy = is_regular and all(line == line.strip() for line in sample.split("\n"))
    # A wrapped paragraph is one line. The blocks of a collection may each have a width of their own.
    texts = [join_wrapped(text).strip() for text in _BLANK_LINES.split(join_wrapped(sample))]
    blocks = [text.split("\n") for text in texts]
    lines = [line for block in blocks for line in block]
    prose_blocks = sum(map(_is_prose, blocks))
    has_seams = 8 * sum(bool(_SENTENCE_SEAM.search(line)) for line in lines) > len(lines)
    count = len(blocks)

    # The more blocks a file has, the less it is like an article, and the more one-line documents it may hold.
    is_long_and_regular = count >= _VERY_MANY_BLOCKS and is_regular
    is_mostly_prose = 2 * prose_blocks > count or (is_long_and_regular and 5 * prose_blocks > count)
    if is_mostly_prose and is_tidy and not has_seams:
        return Blocks(are_documents=count > 1, lines_are_sentences=True)
    if count < _MANY_BLOCKS:
        return Blocks(are_documents=is_tidy and prose_blocks == count > 2)
    has_long_blocks = is_long_and_regular and median(map(len, texts)) > _LONGER_THAN_A_PARAGRAPH
    return Blocks(are_documents=has_long_blocks or (is_mostly_prose and (is_regular or count >= _VERY_MANY_BLOCKS)))


def _is_prose(block: Sequence[str]) -> bool:
    long_lines = [number for number, line in enumerate(block) if len(line) >= _PROSE_LINE]
    return len(set(long_lines) - in_metre(block)) > 1
