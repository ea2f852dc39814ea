"""Running other tools offline, and placing their sentences in the text."""

import bisect
import shutil
import tempfile
from functools import cache
from typing import Any

from shared_data import DATA

from tsheg.models.boundaries.labelled import Labelled


@cache
def botok_tokenizer() -> Any:
    import botok

    pack = shutil.copytree(DATA / "botok_pack/general", f"{tempfile.mkdtemp()}/general", copy_function=shutil.copyfile)
    return botok.WordTokenizer(config=botok.Config.from_path(pack))


def botok_sentences(text: str) -> list[str]:
    import botok

    sentences = botok.sentence_tokenizer(botok_tokenizer().tokenize(text))
    return ["".join(token.text for token in sentence["tokens"]) for sentence in sentences]


def cuts_of(example: Labelled, sentences: list[str]) -> set[int]:
    """Tools respace and move punctuation, so a cut is placed by the letters before it: anywhere in that gap will do."""
    letters = [at for at, character in enumerate(example.text) if character.isalnum()]
    labelled = {bisect.bisect_left(letters, offset): offset for offset in [*(example.not_ends or ()), *example.ends]}
    cuts, count = set(), 0
    for sentence in sentences:
        count += sum(map(str.isalnum, sentence))
        if 0 < count < len(letters):
            cuts.add(labelled.get(count, letters[count]))
    return cuts
