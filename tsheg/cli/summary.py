"""What `build`, `mine` and `tokenize` print when they finish."""

from collections.abc import Iterator
from typing import Any

from tsheg.formats.urls import redact

_COUNTS = {
    "records": "records read",
    "documents": "documents",
    "sentences": "sentences",
    "syllables": "syllables",
    "words": "words",
    "mwes": "expressions",
    "roles": "chunks with roles",
}
_LAYOUTS = {
    "file": "as one document",
    "block": "as documents between blank lines",
    "line": "as a document on each line",
    "row": "as a tabbed record on each line",
}
_LISTED_FIELDS, _LISTED_FILES = 20, 10


def summarise(manifest: dict[str, Any], output: str, seconds: float) -> str:
    counts = manifest["counts"]
    lines = [f"{counts[key]:>11,} {name}" for key, name in _COUNTS.items() if key in counts]
    for unit, reasons in manifest["rejected"].items():
        if reasons:
            commonest_first = sorted(reasons.items(), key=lambda item: -item[1])
            listed = ", ".join(f"{count:,} {reason}" for reason, count in commonest_first)
            lines.append(f"{sum(reasons.values()):>11,} {unit} rejected: {listed}")
    lines += _reading(manifest)
    damaged = manifest["damaged_files"][:_LISTED_FILES]
    lines += [f"Could not use all of {file['source']}: {file['detail']}" for file in damaged]
    return "\n".join([*lines, f"Done in {seconds:.0f} s. See {redact(output).rstrip('/')}/report.html"])


def summarise_sequences(manifest: dict[str, Any], seconds: float) -> str:
    counts, length = manifest["counts"], manifest["settings"]["length"]
    fill = counts["tokens"] / (counts["sequences"] * length)
    splits = ", ".join(f"{count:,} {split}" for split, count in manifest["splits"].items())
    lines = [
        f"{counts['entries']:>11,} entries in the tokenizer",
        f"{counts['tokens']:>11,} tokens",
        f"{counts['sequences']:>11,} sequences of at most {length}, {fill:.1%} full: {splits}",
    ]
    return "\n".join([*lines, f"Done in {seconds:.0f} s."])


def _reading(manifest: dict[str, Any]) -> Iterator[str]:
    """The choices that reading made, each with the option that changes it."""
    if layouts := manifest.get("text_files"):
        listed = ", ".join(f"{count:,} {_LAYOUTS[layout]}" for layout, count in layouts.items())
        yield f"Text files read: {listed} (--text-record changes this)"
    if (names := list(manifest.get("fields_left_out", ()))) and manifest["command"] == "build":
        more = f" and {len(names) - _LISTED_FIELDS} more" if names[_LISTED_FIELDS:] else ""
        yield f"Fields left out: {', '.join(names[:_LISTED_FIELDS])}{more} (--keep-field NAME keeps one)"
    for name, count in manifest.get("fields_kept", {}).items():
        if not count:
            yield f"No record has a field {name}, so its column is empty"
