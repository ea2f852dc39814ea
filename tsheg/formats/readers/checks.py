"""What is done to every record, whatever its format, to make it fit to store."""

from tsheg.formats.limits import LONGEST_FIELD
from tsheg.formats.markup import plain_text
from tsheg.formats.readers.record import Record, printable, too_large
from tsheg.formats.urls import redact_record, redact_secrets


def make_fit(record: Record, limit: int) -> Record:
    """Changes the record: valid Unicode, within the limits, and without markup or secrets."""
    try:
        size = len(record.text.encode())
    except UnicodeEncodeError:
        _replace_bad_bytes(record)
        size = len(record.text.encode())
    if size > limit:
        refused = too_large(record.position, limit, record.text)
        record.text = refused.text
        if record.reason is None:
            record.reason, record.detail = refused.reason, refused.detail
    if record.reason:
        record.text = redact_record(record.text)
    elif not record.is_html:
        record.text = plain_text(record.text)
    for name in ("source_id", "url", "title", "date", "detail"):
        if value := getattr(record, name):
            setattr(record, name, _fit(value)[:LONGEST_FIELD])
    record.kept_fields = {name: _fit(value) for name, value in record.kept_fields.items()}
    return record


def _fit(value: str) -> str:
    return redact_secrets(value if value.isascii() else printable(value))


def _replace_bad_bytes(record: Record) -> None:
    """Among sound characters of UTF-8, a stray byte costs itself. Otherwise it means another encoding."""
    written, record.text = record.text, printable(record.text)
    bad = record.text.count("\ufffd") - written.count("\ufffd")
    beyond_ascii = len(written) - len(written.encode("ascii", "ignore"))
    if record.reason is None and 2 * bad > beyond_ascii:
        record.reason, record.detail = "invalid_encoding", "it is not UTF-8 or UTF-16; save it as UTF-8"
