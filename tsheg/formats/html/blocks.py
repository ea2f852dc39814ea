"""A page cut into blocks where a browser cuts it. An inline tag never ends a block."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from turbohtml import Element, Text

from tsheg.formats.html.styles import LINE_BREAK
from tsheg.formats.html.tags import BLOCKS, CELLS
from tsheg.formats.markup import LINE_FEED_AFTER_TSHEG
from tsheg.text.unicode import tidy

_ENDS_A_BLOCK = BLOCKS | CELLS | {"hr"}
# Python would end a line at these controls, and a browser does not.
_NOT_TEXT = re.compile("[\r\x0b\x0c\x1c-\x1e\x85\ufffe\uffff]")
_CLICKABLE = {"button", "label"}
_LONGEST_DATA_CELL = 200


class Block(NamedTuple):
    markup_text: str
    """With the markup's own spaces and line feeds. Most blocks are dropped, so they are tidied only on demand."""
    end: int
    """How many characters the page has up to this block's end, without the spaces around each piece of text."""
    link_end: int
    """How many of those are in links and buttons."""
    images: int
    """Since the block before."""
    tags: int
    """Start tags since the block before."""
    path: int
    """Equal for blocks that lie inside the same series of block tags and classes."""

    @property
    def text(self) -> str:
        return text_of([self])


def text_of(blocks: Iterable[Block]) -> str:
    """A line for each line that a reader sees."""
    text = LINE_FEED_AFTER_TSHEG.sub("", LINE_BREAK.join(block.markup_text for block in blocks))
    return tidy(_NOT_TEXT.sub(" ", text.replace("\n", " ")))


@dataclass(frozen=True)
class Layout:
    blocks: list[Block]
    elements: list[Element]
    """Each element that holds text. Inner ones come first."""
    starts: list[int]
    ends: list[int]
    """Of each element, counted as in `Block.end`."""

    def blocks_of(self, wanted: list[Element]) -> Iterator[tuple[Element, int, int]]:
        """Each wanted element that holds text, with the first block that it reaches into and the one after its last."""
        if wanted:
            is_wanted, block_ends = set(wanted), [block.end for block in self.blocks]
            for element, start, end in zip(self.elements, self.starts, self.ends, strict=True):
                if element in is_wanted:
                    yield element, bisect_right(block_ends, start), bisect_left(block_ends, end) + 1


def cut_into_blocks(body: Element) -> Layout:
    blocks: list[Block] = []
    elements: list[Element] = []
    starts: list[int] = []
    ends: list[int] = []
    pieces: list[str] = []
    characters = link_characters = images = tags = block_start = 0
    last_break = -1

    def end_block(path: int) -> None:
        nonlocal block_start, images, tags
        if characters > block_start:
            blocks.append(Block("".join(pieces), characters, link_characters, images, tags, path))
            block_start, images, tags = characters, 0, 0
        pieces.clear()

    # The parser nests no deeper than 512, which is within Python's limit on recursion.
    def walk(parent: Element, path: int, is_link: bool) -> None:
        nonlocal characters, link_characters, images, tags, last_break
        for node in parent:
            if type(node) is Text:
                pieces.append(text := node.data)
                length = len(text.strip())
                characters += length
                if is_link:
                    link_characters += length
            elif type(node) is Element:
                tag, start = node.tag, characters
                tags += 1
                if tag in _ENDS_A_BLOCK:
                    end_block(path)
                    first_block, inner_path = len(blocks), hash((path, tag, node.attr("class")))
                    walk(node, inner_path, is_link)
                    end_block(inner_path)
                    if tag == "tr" and _is_row_of_data(node, blocks[first_block:]):
                        blocks[first_block:] = [_joined(blocks[first_block:], inner_path)]
                elif tag == "img":
                    images += 1
                elif tag != "br":
                    walk(node, path, is_link or tag in _CLICKABLE or (tag == "a" and "href" in node.attrs))
                elif last_break == characters:
                    # An empty line parts two paragraphs.
                    end_block(path)
                else:
                    pieces.append(LINE_BREAK)
                    last_break = characters
                if characters > start:
                    elements.append(node)
                    starts.append(start)
                    ends.append(characters)

    walk(body, 0, False)
    end_block(0)
    layout = Layout(blocks, elements.copy(), starts, ends)
    # `walk` refers to itself, so it would keep the elements, and with them the tree, until a garbage collection.
    elements.clear()
    return layout


def _is_row_of_data(row: Element, blocks: list[Block]) -> bool:
    """Short cells are read as one line. In a table that lays out a page, a cell holds a menu or a whole article."""
    texts = [block.markup_text.strip() for block in blocks]
    if len(texts) < 2 or any(len(text) > _LONGEST_DATA_CELL or LINE_BREAK in text for text in texts):
        return False
    return len(texts) == sum(bool(cell.text.strip()) for cell in row if isinstance(cell, Element))


def _joined(cells: list[Block], path: int) -> Block:
    return cells[-1]._replace(markup_text=" ".join(cell.markup_text.strip() for cell in cells), path=path)
