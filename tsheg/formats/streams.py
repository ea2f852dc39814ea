"""Opening an input: decompression, and bytes to text."""

import codecs
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, cast

from smart_open.compression import compression_wrapper, get_supported_extensions

from tsheg.errors import TshegError
from tsheg.formats.storage import is_local, locate
from tsheg.formats.urls import redact

try:
    from compression.zstd import ZstdError
except ImportError:
    from backports.zstd import ZstdError  # type: ignore[no-redef]

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, ZstdError)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _suffixes(path: str) -> tuple[str, str]:
    name = PurePosixPath((path if is_local(path) else redact(path)).lower())
    if name.suffix in get_supported_extensions():
        return name.with_suffix("").suffix, name.suffix
    return name.suffix, ""


def plain_suffix(path: str) -> str:
    """The lower-case suffix of the file under its compression."""
    return _suffixes(path)[0]


def is_compressed(path: str) -> bool:
    return bool(_suffixes(path)[1])


class _RemoteFile(io.RawIOBase):
    """A store's failure is no fault of the file. It must stop the run, not be recorded as corruption."""

    def __init__(self, path: str) -> None:
        filesystem, name = locate(path)
        self._path = path
        self._file = self._call(filesystem.open, name, "rb")

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            raise TshegError(redact(f"{self._path}: cannot be read ({type(error).__name__}: {error})")) from error

    def readinto(self, buffer: Any) -> int:
        content = self._call(self._file.read, len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._file.seek(offset, whence)
        return self._file.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@contextmanager
def open_binary(path: str) -> Iterator[IO[bytes]]:
    """The decompressed bytes. smart-open raises at a truncated stream, where fsspec would end quietly."""
    with (
        open(path, "rb") if is_local(path) else io.BufferedReader(_RemoteFile(path)) as raw,
        compression_wrapper(raw, "rb", _suffixes(path)[1] or "disable") as stream,
    ):
        yield stream


def text_stream(stream: IO[bytes], errors: str = "strict") -> io.TextIOWrapper:
    """UTF-8, or what the byte order mark says. Line ends are left as they are."""
    buffered: Any = stream if hasattr(stream, "peek") else io.BufferedReader(cast(io.RawIOBase, stream))
    encoding = "utf-16" if buffered.peek(2).startswith(_BYTE_ORDER_MARKS) else "utf-8-sig"
    if encoding == "utf-16" and errors == "surrogateescape":
        errors = "replace"
    return io.TextIOWrapper(buffered, encoding, errors, newline="")
