"""Reading a file from an object store or a web server."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from tsheg.errors import TshegError
from tsheg.formats.storage import is_web, locate
from tsheg.formats.streams import chunks_of
from tsheg.formats.urls import redact

_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "updated")


@contextmanager
def _stopping_the_run(path: str) -> Iterator[None]:
    """A store's failure is no fault of the file. It must stop the run, not be recorded as damage."""
    try:
        yield
    except TshegError:
        raise
    except Exception as error:
        raise TshegError(redact(f"{path}: cannot be read ({type(error).__name__}: {error})")) from error


def _is_transcoded(path: str) -> bool:
    """Google's store unpacks such an object as it serves it, so the listed size and any range are wrong."""
    if not path.startswith(("gs://", "gcs://")):
        return False
    filesystem, name = locate(path)
    return filesystem.info(name).get("contentEncoding", "identity") not in ("identity", "")


def download(path: str) -> Iterator[bytes]:
    """The file from start to end."""
    with _stopping_the_run(path):
        filesystem, name = locate(path)
        if _is_transcoded(path):
            yield filesystem.cat_file(name)
            return
        # A block size of 0 makes one request, so a web server need not serve ranges.
        with filesystem.open(name, "rb", **({"block_size": 0} if is_web(path) else {})) as file:
            yield from chunks_of(file)


def open_seekable(path: str, reads_ahead: bool = True) -> IO[bytes] | None:
    """None if the server does not serve ranges of this file."""
    with _stopping_the_run(path):
        if _is_transcoded(path):
            return None
        filesystem, name = locate(path)
        file = filesystem.open(name, "rb", **({} if reads_ahead else {"cache_type": "none"}))
        if is_web(path):
            try:
                file.seek(1)
                file.read(1)
            except ValueError:
                file.close()
                return None
        return io.BufferedReader(_RemoteFile(path, file))


def version(path: str, listed: dict[str, Any]) -> str:
    """A value that changes when the content does."""
    if found := next((str(listed[key]) for key in _VERSION_KEYS if listed.get(key)), None):
        return found
    # Last-Modified misses a change within one second, and some servers send the time of the request.
    digest = hashlib.sha256()
    for chunk in download(path):
        digest.update(chunk)
    return digest.hexdigest()


class _RemoteFile(io.RawIOBase):
    def __init__(self, path: str, file: IO[bytes]) -> None:
        self._path, self._file = path, file

    def readinto(self, buffer: Any) -> int:
        with _stopping_the_run(self._path):
            content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._file.seek(offset, whence)
        return self._file.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
