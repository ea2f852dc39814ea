"""The plain functions. Models are imported on first use, so that `import tsheg` is instant."""

from collections.abc import Iterable, Sequence
from os import PathLike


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

    return load_splitter(language, model and str(model), device).split(texts, threshold, max_length)


def words(text: str, *, model: str | PathLike[str] | None = None, user_words: Iterable[str] = ()) -> list[str]:
    """Return the words of Tibetan `text`, which join to it exactly. Each of `user_words` is kept whole."""
    return words_batch([text], model=model, user_words=user_words)[0]


def words_batch(
    texts: Sequence[str], *, model: str | PathLike[str] | None = None, user_words: Iterable[str] = ()
) -> list[list[str]]:
    """`words` for many texts at once."""
    from tsheg.models.words.segmenter import load_segmenter

    return load_segmenter(model and str(model), tuple(user_words)).words(texts)
