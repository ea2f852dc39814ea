"""Any file of a crawl as records. A bad record or file becomes a record with a reason, never an exception."""

from collections.abc import Iterator

from tsheg.formats.corpus import HIDDEN_FILE, NOT_TEXT
from tsheg.formats.damage import Damage
from tsheg.formats.html.script import script_rejection
from tsheg.formats.limits import BYTES_OF_A_ROW, DEEPEST_ARCHIVE, Expansion
from tsheg.formats.listing import InputFile, is_housekeeping
from tsheg.formats.opening import open_input, unpacked
from tsheg.formats.readers.archives import Member, tar_members, zip_members
from tsheg.formats.readers.checks import UNREAD, damage_records, make_fit, noting_damage, unreadable
from tsheg.formats.readers.corpus import read_old_documents
from tsheg.formats.readers.fields import TOO_DEEP
from tsheg.formats.readers.kinds import kind_of
from tsheg.formats.readers.record import Record
from tsheg.formats.streams import Stream
from tsheg.settings import InputSettings
from tsheg.text.language import Language


def read_records(
    file: InputFile, settings: InputSettings, end: int | None = None, language: Language | None = None
) -> Iterator[Record]:
    """With a `language`, a page without its script is rejected as it is read."""
    if file.is_hidden:
        yield _hidden()
        return
    if file.corpus:
        yield from read_old_documents(file)
        return
    try:
        with open_input(file.path, end) as stream:
            yield from _read_stream(stream, settings, language, depth=0)
    except OSError as error:
        yield unreadable(error, settings.max_record_bytes)


def _hidden() -> Record:
    return Record(None, unit="file", reason=HIDDEN_FILE, detail="hidden or special, or a built corpus")


def _read_stream(stream: Stream, settings: InputSettings, language: Language | None, depth: int) -> Iterator[Record]:
    """The records of a file that lies inside `depth` archives, and then a record for each damage."""
    with noting_damage(stream):
        kind = kind_of(stream, settings)
        if kind == "asset":
            if stream.cut and not stream.peek(1):
                raise stream.cut
            yield Record(None, unit="file", reason=NOT_TEXT, detail="empty, or an image, font, script or the like")
            return
        if isinstance(kind, str):
            if depth == DEEPEST_ARCHIVE:
                raise Damage(TOO_DEEP, f"an archive inside {DEEPEST_ARCHIVE} others")
            members = (zip_members if kind == "zip" else tar_members)(stream)
            yield from _read_members(members, stream, settings, language, depth)
        else:
            yield from _checked(kind(stream, settings), stream.expansion, settings.max_record_bytes, language)
    yield from damage_records(stream, settings.max_record_bytes)


def _read_members(
    members: Iterator[Member], archive: Stream, settings: InputSettings, language: Language | None, depth: int
) -> Iterator[Record]:
    for name, pieces in members:
        path = name.replace("\\", "/").removeprefix("./").lstrip("/")
        if pieces is None or is_housekeeping(path):
            records = iter([_hidden()])
        else:
            records = _read_stream(unpacked(Stream(pieces, path, archive.expansion)), settings, language, depth + 1)
        for record in records:
            record.member = f"/{path}{record.member}"
            yield record


def _checked(
    records: Iterator[Record], expansion: Expansion, limit: int, language: Language | None
) -> Iterator[Record]:
    """A file in which no record could be read is itself at fault."""
    first_unread: Record | None = None
    any_read = False
    for record in records:
        expansion.add(BYTES_OF_A_ROW)
        if language and record.is_html and not record.reason:
            vars(record).update(script_rejection(record.text, record.url, language) or {})
        make_fit(record, limit)
        if record.reason in UNREAD:
            first_unread = first_unread or record
        else:
            any_read = True
        yield record
    if first_unread and not any_read:
        raise Damage(str(first_unread.reason), str(first_unread.detail))
