"""A Hugging Face tokenizer as packing uses it. Workers need `tokenizers` for this, but not `transformers`."""

import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import TYPE_CHECKING

import numpy as np

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.urls import redact

if TYPE_CHECKING:
    from tokenizers import Tokenizer

TOKENIZER, TOKENIZER_CONFIG = "tokenizer.json", "tokenizer_config.json"
USUAL_SEPARATORS = ("[SEP]", "</s>", "<sep>", "<eos>", "[EOS]", "<|endoftext|>", "<|end_of_text|>")


def require(library: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise TshegError(f"tokenizing needs {library}: install tsheg[tokenize]")


def read_tokenizer(path: str) -> "Tokenizer":
    require("tokenizers")
    from tokenizers import Tokenizer

    content = storage.read_if_there(path) or storage.read_if_there(f"{path}/{TOKENIZER}")
    if content is None:
        raise TshegError(f"{redact(path)}: no such file, nor a folder with a {TOKENIZER}")
    try:
        return Tokenizer.from_str(content.decode("utf-8-sig"))
    except Exception as error:
        # The library raises the plain Exception class.
        raise TshegError(f"{redact(path)}: not a Hugging Face {TOKENIZER} ({error})") from error


@dataclass(frozen=True)
class Encoded:
    """An element for each token. Offsets count characters, in the texts joined with nothing between them."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_separator: np.ndarray


class Encoder:
    def __init__(self, path: str, separator: str | None = None) -> None:
        self._tokenizer = tokenizer = read_tokenizer(path)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A page that holds "[SEP]" does not end there.
        tokenizer.encode_special_tokens = True
        example = tokenizer.encode("a")
        # The last token is the text's or closes it, even if the tokenizer has no token for this text.
        added_before = sum(takewhile(bool, example.special_tokens_mask[:-1]))
        self.opening: list[int] = example.ids[:added_before]
        """What the tokenizer puts before a text, such as [CLS]."""
        names = [separator] if separator else USUAL_SEPARATORS
        found = [number for number in map(tokenizer.token_to_id, names) if number is not None]
        if not found:
            raise TshegError(f"{redact(path)}: has no token to put between documents, such as {names[0]}")
        self._separator = found[0]

    def encode(self, documents: Iterable[str]) -> Encoded:
        """Each document is followed by the separator, which stands at its end and holds no character."""
        ids, offsets, lengths, start = [], [], [], 0
        for document in documents:
            encoding = self._tokenizer.encode(document, add_special_tokens=False)
            ids.append(np.array([*encoding.ids, self._separator], np.int32))
            edges = chain(chain.from_iterable(encoding.offsets), [len(document)] * 2)
            offsets.append(start + np.fromiter(edges, np.int32, 2 * len(ids[-1])))
            lengths.append(len(ids[-1]))
            start += len(document)
        starts, ends = np.concatenate(offsets).reshape(-1, 2).T
        is_separator = np.zeros(len(starts), bool)
        is_separator[np.cumsum(lengths) - 1] = True
        return Encoded(np.concatenate(ids), starts, ends, is_separator)
