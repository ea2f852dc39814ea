"""Opening an input: decompression, and bytes to text."""

import codecs
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, cast

from smart_open.compression import compression_wrapper, get_supported_extensions

from tsheg.formats.storage import locate
from tsheg.formats.urls import redact

try:
    from compression.zstd import ZstdError
except ImportError:
    from backports.zstd import ZstdError  # type: ignore[no-redef]

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, ZstdError)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _suffixes(path: str) -> tuple[str, str]:
    name = PurePosixPath(redact(path).lower())
    if name.suffix in get_supported_extensions():
        return name.with_suffix("").suffix, name.suffix
    return name.suffix, ""


def plain_suffix(path: str) -> str:
    """The lower-case suffix of the file under its compression."""
    return _suffixes(path)[0]


def is_compressed(path: str) -> bool:
    return bool(_suffixes(path)[1])


@contextmanager
def open_binary(path: str) -> Iterator[IO[bytes]]:
    """The decompressed bytes. smart-open raises at a truncated stream, where fsspec would end quietly."""
    filesystem, name = locate(path)
    with (
        filesystem.open(name, "rb") as raw,
        compression_wrapper(raw, "rb", _suffixes(path)[1] or "disable") as stream,
    ):
        yield stream


def text_stream(stream: IO[bytes], errors: str = "strict") -> io.TextIOWrapper:
    """UTF-8, or what the byte order mark says. Line ends are left as they are."""
    buffered: Any = stream if hasattr(stream, "peek") else io.BufferedReader(cast(io.RawIOBase, stream))
    encoding = "utf-16" if buffered.peek(2).startswith(_BYTE_ORDER_MARKS) else "utf-8-sig"
    return io.TextIOWrapper(buffered, encoding, errors, newline="")
