"""What the recipes of the shipped models share. They run in a folder that has a link named `data`."""

import json
from collections.abc import Iterable
from pathlib import Path

DATA = Path("data")
NANHAI = "Esukhia's Nanhai corpus"
NANHAI_LICENCE = "Nanhai is CC BY 4.0; its citation file says CC BY-NC."
WEB_TEXT = "The web text has no stated licence, and none of it is in the weights."
COLLECTORS = "It was collected by tibetan-nlp, Esukhia, OpenPecha, Monlam AI, bmwj, Greenhorntc and tianhao99."
Recipe = tuple[list[str], str, str]
"""The arguments of `tsheg train`, and the card's notes on data and licence."""


def write(name: str, content: Iterable[dict]) -> str:
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in content))
    return name
