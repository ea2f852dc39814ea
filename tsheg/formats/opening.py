"""From a path to the plain bytes of its file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tsheg.formats import remote
from tsheg.formats.damage import FailedRead
from tsheg.formats.decoding import is_binary
from tsheg.formats.decompression import BY_SUFFIX, codec_of, decompress
from tsheg.formats.limits import Expansion
from tsheg.formats.storage import is_local
from tsheg.formats.streams import Stream, chunks_of, chunks_up_to

_SHORT_FORMS = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz", ".gzip": ".gz", ".zstd": ".zst"}
_SUFFIX = re.compile(r"(?<=.)\.[a-z0-9]*[a-z][a-z0-9]*$")
# wget keeps a URL's query in the file's name: style.css?ver=6.1, or style.css@ver=6.1 on Windows.
_QUERY = re.compile(r"(?:\?|%3f|@(?=[\w-]+=)).*", re.DOTALL)
# A browser may pack a .gz file again, or a server pack what it serves.
_MOST_LAYERS = 2


def _suffixes(path: str) -> tuple[str, str]:
    """The suffix of the content, and that of its compression. Either may be empty."""
    name = (path if is_local(path) else path.partition("?")[0]).lower().rpartition("/")[2]
    # A question mark may be part of a title, as in why?.csv.
    if not re.search(r"\.[a-z]{2,8}$", name):
        name = _QUERY.sub("", name)
    # A second download of a.warc.gz is a.warc.gz.1.
    name = re.sub(r"\.\d{1,3}$", "", name)
    name = _SUFFIX.sub(lambda suffix: _SHORT_FORMS.get(suffix[0], suffix[0]), name)
    packing = next((suffix for suffix in BY_SUFFIX if name.endswith(suffix)), "")
    found = _SUFFIX.search(name.removesuffix(packing))
    return found[0] if found else "", packing


def plain_suffix(path: str) -> str:
    """The lower-case suffix of the file under its compression."""
    return _suffixes(path)[0]


def is_compressed(path: str) -> bool:
    return bool(_suffixes(path)[1])


@contextmanager
def open_input(path: str, end: int | None = None) -> Iterator[Stream]:
    """A local file that is still growing is read no further than `end`, if that is given."""
    expansion = Expansion()
    if not is_local(path):
        chunks = expansion.count_stored(remote.download(path))
        yield unpacked(Stream(chunks, path, expansion, partial(remote.open_seekable, path)))
        return
    with open(path, "rb") as file:
        chunks = expansion.count_stored(chunks_of(file) if end is None else chunks_up_to(file, end))
        yield unpacked(Stream(chunks, path, expansion, lambda: file if file.seekable() else None))


def can_be_opened(path: str) -> bool:
    try:
        with open_input(path) as stream:
            return not any(isinstance(damage, FailedRead) for damage in stream.damage)
    except OSError:
        return False


def unpacked(stream: Stream) -> Stream:
    """The content decides, as downloads are unpacked or packed without being renamed."""
    for layer in range(_MOST_LAYERS):
        opening = stream.peek(1024)
        codec = codec_of(opening)
        if codec is None and layer == 0 and is_compressed(stream.name) and _is_damaged_start(opening):
            codec = BY_SUFFIX[_suffixes(stream.name)[1]]
        if codec is None:
            break
        stream = Stream(decompress(stream, codec), stream.name, stream.expansion)
        if not stream.peek(1):
            stream.resume()
    return stream


def is_tar(opening: bytes) -> bool:
    return opening[257:262] == b"ustar"


def _is_damaged_start(opening: bytes) -> bool:
    is_unpacked_already = opening.startswith((b"PAR1", b"WARC/")) or is_tar(opening)
    return is_binary(opening) and not is_unpacked_already
