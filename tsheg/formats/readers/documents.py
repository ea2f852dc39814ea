"""Files that are parsed whole: a saved page, an RSS or Atom feed, a Word document."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from tsheg.formats.damage import Damage
from tsheg.formats.decoding import decode
from tsheg.formats.limits import LARGEST_IN_MEMORY, LARGEST_XML, check_expansion
from tsheg.formats.readers.cut_pages import without_cut_end
from tsheg.formats.readers.fields import to_record, with_own_text_field
from tsheg.formats.readers.record import Record, too_large
from tsheg.formats.streams import Stream
from tsheg.settings import InputSettings

_FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_ENTRY_END = re.compile(r".*</(?:\w+:)?(?:item|entry)\s*>", re.DOTALL)
_ENTRY_START = re.compile(r"<(?:\w+:)?(?:item|entry)[\s>]")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_BREAKS = {f"{_WORD}br": "\n", f"{_WORD}cr": "\n", f"{_WORD}tab": " ", f"{_WORD}noBreakHyphen": "-"}
# A second copy of a text box, for old versions of Word; and text that a tracked change has moved elsewhere.
_WORD_COPIES = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{_WORD}moveFrom")


def read_html(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    content = stream.read(settings.max_record_bytes + 1)
    if len(content) > settings.max_record_bytes:
        yield too_large(1, settings.max_record_bytes)
    elif content:
        page = Record(1, decode(content), is_html=True)
        yield from without_cut_end(page, stream.cut.detail) if stream.cut else [page]


def read_feed(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    import feedparser

    text, cut_entry = decode(stream.read_whole(LARGEST_XML)), None
    if not _FEED_END.search(text):
        whole = _ENTRY_END.match(text)
        text, cut_entry = (whole[0], text[whole.end() :]) if whole else ("", text)
    # Given a string or bytes, feedparser would try them as a URL or a path.
    feed = feedparser.parse(
        io.BytesIO(text.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    settings = with_own_text_field(settings)
    for position, entry in enumerate(feed.entries, start=1):
        yield to_record(position, _entry_fields(entry), settings)
    if cut_entry is not None:
        raise Damage("truncated", "the file ends inside the feed", cut_entry)
    if feed.bozo and len(feed.entries) < len(_ENTRY_START.findall(text)):
        raise Damage("corrupt", f"only {len(feed.entries)} of its entries could be parsed ({feed.bozo_exception})")


def _entry_fields(entry: Any) -> dict[str, Any]:
    """The summary is the text only where the entry has nothing longer."""
    texts = [content.get("value", "") for content in entry.get("content", [])] + [entry.get("summary", "")]
    return {
        **{name: entry.get(name) for name in ("id", "link", "title", "author")},
        "date": entry.get("published") or dict.get(entry, "updated"),
        "category": [tag["term"] for tag in entry.get("tags", [])],
        "text": max(texts, key=len),
    }


def read_docx(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    import docx
    from docx.oxml import parse_xml

    content = stream.random_access()
    try:
        _check_docx_size(zipfile.ZipFile(content).infolist())
        document = docx.Document(content)
        related = {relation.reltype.rpartition("/")[2]: relation for relation in document.part.rels.values()}
        notes = [parse_xml(related[kind].target_part.blob) for kind in ("footnotes", "endnotes") if kind in related]
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, RuntimeError) as error:
        raise Damage("corrupt", f"not a sound .docx file, or locked with a password ({error})") from error
    yield Record(1, "\n".join(line for root in (document.element, *notes) for line in _word_paragraphs(root)))


def _check_docx_size(members: list[zipfile.ZipInfo]) -> None:
    size = sum(member.file_size for member in members)
    check_expansion(sum(member.compress_size for member in members), size)
    markup = sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels")))
    if markup > LARGEST_XML or size > LARGEST_IN_MEMORY:
        raise Damage("too_large", f"it unpacks to {size:,} bytes, {markup:,} of them markup")


def _word_paragraphs(root: Any) -> Iterator[str]:
    """python-docx's own list of paragraphs leaves out tables, text boxes, form fields and tracked insertions."""
    for copy in list(root.iter(*_WORD_COPIES)):
        copy.clear()
    for paragraph in root.iter(f"{_WORD}p"):
        # A text box lies inside a run, and has paragraphs of its own.
        runs = (run for run in paragraph.iter(f"{_WORD}r") if next(run.iterancestors(f"{_WORD}p")) is paragraph)
        parts = (part for run in runs for part in run)
        yield "".join(
            (part.text or "") if part.tag == f"{_WORD}t" else _WORD_BREAKS.get(part.tag, "") for part in parts
        )
