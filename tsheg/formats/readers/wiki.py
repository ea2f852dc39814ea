"""WikiExtractor's <doc> files. They are not XML, as brackets and ampersands in the text are left as they are."""

import re
from collections.abc import Iterator

from tsheg.formats.damage import Damage
from tsheg.formats.markup import unescape
from tsheg.formats.readers.fields import to_record, with_own_text_field
from tsheg.formats.readers.lines import OverlongLine, bounded_lines
from tsheg.formats.readers.record import Record, too_large
from tsheg.formats.streams import Stream
from tsheg.settings import InputSettings

# A title may hold quotes, so a value ends only before the next attribute.
_ATTRIBUTE = re.compile(r'(\w+)="(.*?)"(?= \w+="|>\s*$)')
_LONGEST_OPENING = 4096


def read_wiki(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    limit, settings = settings.max_record_bytes, with_own_text_field(settings)
    fields: dict[str, str] = {}
    lines: list[str] = []
    position = size = 0
    for number, line in bounded_lines(stream, limit):
        if line.startswith("<doc "):
            if size:
                yield Record(position, "".join(lines), reason="truncated", detail="it has no </doc>")
            fields = {name: unescape(value) for name, value in _ATTRIBUTE.findall(line[:_LONGEST_OPENING])}
            position, lines, size = number, [], 0
        elif line.rstrip() == "</doc>":
            if size > limit:
                yield too_large(position, limit, lines[0])
            else:
                # The first line repeats the title.
                has_title = bool(lines) and unescape(lines[0].strip()) == fields.get("title")
                yield to_record(position, fields | {"text": "".join(lines[has_title:])}, settings)
            fields, lines, size = {}, [], 0
        elif size <= limit and (lines or line.strip()):
            lines.append(line)
            size += limit + 1 if isinstance(line, OverlongLine) else len(line)
    if size or fields:
        raise Damage("truncated", f"the file ends inside the document at line {position}", "".join(lines))
