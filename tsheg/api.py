"""The plain functions. Models are imported on first use, so that `import tsheg` is instant."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tsheg.models.roles.labeller import Chunk


def split(
    text: str,
    language: str = "bo",
    *,
    model: str | PathLike[str] | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    device: str = "auto",
) -> list[str]:
    """Return the sentences of `text`, which join to it exactly."""
    return split_batch([text], language, model=model, threshold=threshold, max_length=max_length, device=device)[0]


def split_batch(
    texts: Sequence[str],
    language: str = "bo",
    *,
    model: str | PathLike[str] | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    device: str = "auto",
) -> list[list[str]]:
    """`split` for many texts at once, which is much faster than one at a time."""
    from tsheg.models.boundaries.splitter import load_splitter

    return load_splitter(language, str(model) if model else None, device).split(texts, threshold, max_length)


def words(text: str, *, model: str | PathLike[str] | None = None, user_words: Iterable[str] = ()) -> list[str]:
    """Return the words of Tibetan `text`, which join to it exactly. Each of `user_words` is kept whole."""
    return words_batch([text], model=model, user_words=user_words)[0]


def words_batch(
    texts: Sequence[str], *, model: str | PathLike[str] | None = None, user_words: Iterable[str] = ()
) -> list[list[str]]:
    """`words` for many texts at once."""
    from tsheg.models.words.segmenter import load_segmenter

    return load_segmenter(str(model) if model else None, tuple(user_words)).words(texts)


def roles(text: str, *, models: Iterable[str | PathLike[str]] = ()) -> list["Chunk"]:
    """Return the chunks of Tibetan `text`: `start`, `end`, `role`, and `predicate`, an offset inside their verb."""
    from tsheg.models.roles.labeller import load_labeller

    return load_labeller(tuple(map(str, models))).label([text])[0]
