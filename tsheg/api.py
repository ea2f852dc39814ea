"""The plain functions. Models are imported on first use, so that `import tsheg` is instant."""

from collections.abc import Iterable, Sequence, Sized
from os import PathLike
from typing import TYPE_CHECKING

from tsheg.errors import UsageError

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

    _check_texts(texts)
    if not 0 <= (threshold or 0) <= 1 or (max_length is not None and max_length < 1):
        raise UsageError("threshold must lie between 0 and 1, and max_length must be positive")
    return load_splitter(language, str(model) if model else None, device).split(texts, threshold, max_length)


def words(text: str, *, model: str | PathLike[str] | None = None, user_words: Iterable[str] = ()) -> list[str]:
    """Return the words of Tibetan `text`, which join to it exactly. Each of `user_words` is kept whole."""
    return words_batch([text], model=model, user_words=user_words)[0]


def words_batch(
    texts: Sequence[str], *, model: str | PathLike[str] | None = None, user_words: Iterable[str] = ()
) -> list[list[str]]:
    """`words` for many texts at once."""
    from tsheg.models.words.segmenter import load_segmenter

    _check_texts(texts)
    if isinstance(user_words, str):
        raise UsageError("user_words must be a list of words, not a string")
    return load_segmenter(str(model) if model else None, tuple(user_words)).words(texts)


def roles(text: str, *, models: Iterable[str | PathLike[str]] = ()) -> list["Chunk"]:
    """Return the chunks of Tibetan `text`: `start`, `end`, `role`, and `predicate`, an offset inside their verb."""
    from tsheg.models.roles.labeller import load_labeller

    _check_texts([text])
    return load_labeller(tuple(map(str, models))).label([text])[0]


def _check_texts(texts: Sequence[str]) -> None:
    if isinstance(texts, str) or not isinstance(texts, Sized):
        raise UsageError(f"expected a list of texts, not a {type(texts).__name__}")
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise UsageError(f"text {number} is a {type(text).__name__}, not a string")
