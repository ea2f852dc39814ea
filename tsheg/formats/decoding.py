"""Bytes to text."""

import codecs
import io
import re

from resiliparse.parse.encoding import bytes_to_str, map_encoding_to_html5
from turbohtml.detect import Detection, detect

from tsheg.formats.streams import Stream

# Below this confidence no encoding fits the bytes, which is how UTF-8 with a bad byte looks.
_SURE = Detection(threshold=0.3)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")


def decode(content: bytes, charset: str | None = None) -> str:
    """A whole page. Valid UTF-8 is UTF-8 whatever its label says; `charset` is the label in the HTTP header."""
    # Browsers read gbk as GB18030. Python's gbk cannot decode Tibetan.
    by_header = str(map_encoding_to_html5(charset or "utf-8")).replace("gbk", "gb18030")
    return bytes_to_str(content, "utf-8", "replace", [by_header, detect(content, _SURE).codec or "utf-8"])


def encoding_of(opening: bytes) -> str:
    """Of a text file. It has no label but a byte order mark, and a wrong guess would garble all of it in silence."""
    return "utf-16" if opening.startswith(_UTF16_MARKS) else "utf-8-sig"


def text_stream(stream: Stream) -> io.TextIOWrapper:
    """Line ends are left as they are. A byte that is not UTF-8 becomes a lone surrogate."""
    encoding = encoding_of(stream.peek(2))
    errors = "replace" if encoding == "utf-16" else "surrogateescape"
    return io.TextIOWrapper(stream, encoding, errors, _newline_of(stream))


def has_line_feeds_in_utf8(stream: Stream) -> bool:
    """Whether every line feed byte ends a line, and nothing else does."""
    return encoding_of(stream.peek(2)) != "utf-16" and _newline_of(stream) == "\n"


def text_stream_from_middle(stream: Stream) -> io.TextIOWrapper:
    """For the later lines of a file that `has_line_feeds_in_utf8`. They are no evidence of its encoding."""
    return io.TextIOWrapper(stream, "utf-8", "surrogateescape", "\n")


def _newline_of(stream: Stream) -> str:
    return _newline(opening_text(stream, 1 << 16))


def _newline(opening: str) -> str:
    """A carriage return ends lines only if the first line ends so. Scrapers double it, or leave it in a text."""
    return "" if "\r" in opening.partition("\n")[0].rstrip("\r") else "\n"


def opening_text(stream: Stream, size: int) -> str:
    """The first `size` bytes as text, which stay unread."""
    opening = stream.peek(size)
    return opening.decode(encoding_of(opening), "replace")


def opening_lines(stream: Stream, size: int) -> list[str]:
    """The lines in the first `size` bytes that are not blank."""
    text = opening_text(stream, size)
    return list(filter(str.strip, io.StringIO(text, _newline(text))))


def is_binary(opening: bytes) -> bool:
    opening = opening[:1024].rstrip(b"\0")
    return not opening.startswith(_UTF16_MARKS) and 20 * len(_CONTROL.findall(opening)) > len(opening)
