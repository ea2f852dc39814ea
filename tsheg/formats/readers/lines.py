"""The numbered lines of a file whose records are lines."""

from collections.abc import Iterator

from tsheg.formats.decoding import has_line_feeds_in_utf8, text_stream, text_stream_from_middle
from tsheg.formats.streams import Stream

NumberedLine = tuple[int, str]
_LINE_ENDS = ("\n", "\r")


class OverlongLine(str):
    """The start of a line whose rest was skipped."""


def has_ended(line: str) -> bool:
    return line.endswith(_LINE_ENDS)


def line_pieces(stream: Stream, longest: int, first_line: int = 1) -> Iterator[NumberedLine]:
    """A line of over `longest` characters comes in pieces. One that damage cut is listed with the damage.

    `first_line` is the number of the line at which the stream begins, if that is in the middle of its file.
    """
    if first_line == 1:
        only_feeds_end_lines, text = has_line_feeds_in_utf8(stream), text_stream(stream)
    else:
        only_feeds_end_lines, text = True, text_stream_from_middle(stream)
    number = first_line
    while True:
        while piece := text.readline(longest):
            # A long line may happen to be cut just after a carriage return.
            goes_on = only_feeds_end_lines and len(piece) == longest and piece.endswith("\r")
            if has_ended(piece) and not goes_on:
                # Files joined with `cat` carry their byte order marks inside.
                yield number, piece.removeprefix("\ufeff")
                number += 1
            elif stream.cut and len(piece) < longest:
                stream.cut.text = piece
            else:
                yield number, piece
        if not stream.resume():
            return


def bounded_lines(stream: Stream, limit: int, first_line: int = 1) -> Iterator[NumberedLine]:
    """Whole lines, or an `OverlongLine` for one of over `limit` characters."""
    overlong = 0
    for number, piece in line_pieces(stream, limit + 1, first_line):
        if number == overlong:
            continue
        if len(piece) > limit:
            overlong, piece = number, OverlongLine(piece[:1000])
        yield number, piece
