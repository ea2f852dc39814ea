"""Bytes to text."""

import codecs
import io
import re

from resiliparse.parse.encoding import bytes_to_str, map_encoding_to_html5
from turbohtml.detect import Detection, detect

from tsheg.formats.streams import Stream

# Below this confidence no encoding fits the bytes, which is how UTF-8 with a bad byte looks.
_SURE = Detection(threshold=0.3)
# What Windows saves tsheg's languages in, by the detector's names. Python's `gbk` cannot decode Tibetan.
_CODECS = {
    "GBK": "gb18030",
    "windows-874": "cp874",
    "windows-1250": "cp1250",
    "windows-1252": "cp1252",
    "windows-1254": "cp1254",
    "ISO-8859-2": "iso8859-2",
    "UTF-16LE": "utf-16",
    "UTF-16BE": "utf-16",
}
_UTF8 = "utf-8-sig"
_PARTIAL_SAMPLE = 4096
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")


def decode(content: bytes, charset: str | None = None) -> str:
    """A whole page. Valid UTF-8 is UTF-8 whatever its label says; `charset` is the label in the HTTP header."""
    labelled = map_encoding_to_html5(charset or "utf-8") or "utf-8"
    labelled = _CODECS.get(labelled.upper(), labelled)
    return bytes_to_str(content, "utf-8", "replace", [labelled, detect(content, _SURE).codec or "utf-8"])


def encoding_of(opening: bytes) -> str:
    """Of a text file, from its first bytes."""
    # A sample that ends inside a character fits no encoding.
    end = max(opening.rfind(b"\n"), opening.rfind(b" ")) + 1 if len(opening) >= _PARTIAL_SAMPLE else 0
    # Without brackets, the <meta> of a page that the file only quotes is not taken for its own label.
    sample = opening[: end or None].replace(b"<", b" ")
    return _UTF8 if sample.isascii() else _CODECS.get(detect(sample, _SURE).encoding or "", _UTF8)


def text_stream(stream: Stream, errors: str = "surrogateescape") -> io.TextIOWrapper:
    """Line ends are left as they are. By default a byte that is not UTF-8 becomes a lone surrogate."""
    opening = stream.peek()
    encoding = encoding_of(opening)
    if encoding != _UTF8 and errors == "surrogateescape":
        errors = "replace"
    # Beside line feeds a carriage return ends no line: scrapers on Windows write \r\r\n.
    newline = "\r" if b"\r" in opening and b"\n" not in opening else "\n"
    return io.TextIOWrapper(stream, encoding, errors, newline)


def opening_text(stream: Stream, size: int) -> str:
    """The first `size` bytes as text, which stay unread."""
    return stream.peek(size).decode(encoding_of(stream.peek()), "replace")


def is_binary(opening: bytes) -> bool:
    opening = opening[:1024].rstrip(b"\0")
    is_utf16 = opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not is_utf16 and 20 * len(_CONTROL.findall(opening)) > len(opening)
