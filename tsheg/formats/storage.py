"""Files on a local disk or in an object store. Nothing here renames a folder."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem

from tsheg.errors import TshegError
from tsheg.formats.urls import redact

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str) -> str:
    """A form that means the same on a worker with another working folder."""
    path = path.removeprefix("file://")
    return os.path.abspath(os.path.expanduser(path)) if is_local(path) else path.rstrip("/")


def locate(path: str) -> tuple[AbstractFileSystem, str]:
    # fsspec would read `::` in a local file's name as syntax.
    if is_local(path):
        return fsspec.filesystem("file"), path
    protocol = path.partition("://")[0]
    if protocol in _EXTRAS and "@" in path.split("/")[2]:
        raise TshegError(f"{redact(path)}: give the credentials in the environment, not in the URL")
    try:
        # Other processes write here too, so a cached listing would be wrong.
        return fsspec.url_to_fs(path, **({"use_listings_cache": False} if protocol in _EXTRAS else {}))
    except (ImportError, ValueError) as error:
        hint = f"install tsheg with its [{_EXTRAS[protocol]}] extra" if protocol in _EXTRAS else error
        raise TshegError(f"{redact(path)}: {hint}") from error


def exists(path: str) -> bool:
    filesystem, name = locate(path)
    return filesystem.exists(name)


def read(path: str) -> bytes:
    filesystem, name = locate(path)
    return filesystem.cat_file(name)


def read_if_there(path: str) -> bytes | None:
    try:
        return read(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: str, content: bytes) -> None:
    """The file appears whole or not at all, as any upload to an object store does."""
    if not is_local(path):
        filesystem, name = locate(path)
        filesystem.pipe_file(name, content)
        return
    partial = Path(f"{path}.{uuid.uuid4().hex}.partial")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise TshegError(f"cannot write {path}: {error.strerror}") from error


def move(source: str, target: str) -> None:
    filesystem, name = locate(source)
    if is_local(target):
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        os.replace(source, target)
    else:
        filesystem.cp_file(name, locate(target)[1])
        filesystem.rm_file(name)


def remove(path: str) -> None:
    """Remove a file, or a folder with all in it, if it is there."""
    filesystem, name = locate(path)
    with suppress(FileNotFoundError):
        if is_local(path):
            shutil.rmtree(name) if os.path.isdir(name) and not os.path.islink(name) else os.remove(name)
        else:
            filesystem.rm(name, recursive=True)


def names_in(folder: str) -> list[str]:
    """The files and folders directly in `folder`."""
    filesystem, name = locate(folder)
    try:
        entries = filesystem.ls(name, detail=False)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(entry.rstrip("/").rpartition("/")[2] for entry in entries if entry.rstrip("/") != name)


def read_table(path: str, columns: list[str] | None = None) -> pa.Table:
    content = pa.BufferReader(read(path))
    try:
        return pq.ParquetFile(content).read(columns, use_threads=False)
    except (pa.ArrowInvalid, OSError) as error:
        raise TshegError(f"{redact(path)}: damaged Parquet ({error})") from error


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    # Text and hashes do not repeat, and their ranges help no query.
    ranged = [name for name in table.column_names if name not in ("text", "key", "start")]
    repeating = [name for name in ranged if pa.types.is_string(table[name].type)]
    pq.write_table(table, sink, compression="zstd", use_dictionary=repeating, write_statistics=ranged)
    return sink.getvalue().to_pybytes()


def write_table(path: str, table: pa.Table) -> None:
    write(path, parquet_bytes(table))


def remove_empty_folders(*folders: str) -> None:
    """Only a local disk has them."""
    for folder in filter(is_local, folders):
        with suppress(OSError):
            os.rmdir(folder)
