"""A tokenizer of the user's, in any form that `transformers` opens."""

import os
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.sequences import TOKENIZER, TOKENIZER_CONFIG
from tsheg.formats.urls import redact
from tsheg.models.subwords.tokenizer import USUAL_SEPARATORS, read_tokenizer, require

# A lone tokenizer.json does not say what its special tokens are for.
_USUAL_NAMES = {
    "sep_token": USUAL_SEPARATORS,
    "eos_token": USUAL_SEPARATORS,
    "cls_token": ("[CLS]", "<s>", "<cls>"),
    "pad_token": ("[PAD]", "<pad>", "<|pad|>", "<|padding|>"),
    "mask_token": ("[MASK]", "<mask>"),
    "unk_token": ("[UNK]", "<unk>"),
}


class Pretrained:
    def __init__(self, name: str) -> None:
        """`name` is a folder, a tokenizer.json, or a model on the Hugging Face Hub."""
        require("transformers")
        self._tokenizer = tokenizer = _open(os.path.expanduser(name))
        self.name = redact(name)
        self.longest: int = tokenizer.model_max_length
        self.separator: str = tokenizer.sep_token or tokenizer.eos_token
        if not self.separator:
            raise TshegError(f"{redact(name)}: has no sep_token or eos_token to put between documents")
        with tempfile.TemporaryDirectory() as folder:
            tokenizer.save_pretrained(folder)
            self.files = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir()) if path.is_file()}
        if TOKENIZER not in self.files:
            raise TshegError(f"{redact(name)}: not a fast tokenizer, as it cannot be saved as a {TOKENIZER}")

    def share_lost(self, texts: Sequence[str]) -> float:
        """Of the characters, as unknown tokens or stripped accents. Spacing, case and Unicode form do not count."""
        ids = self._tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
        decoded = self._tokenizer.batch_decode(ids, skip_special_tokens=True)
        before, after = _characters(texts), _characters(decoded)
        return (before - after).total() / max(before.total(), 1)


def _characters(texts: Sequence[str]) -> Counter[str]:
    return Counter("".join(unicodedata.normalize("NFKD", "".join(texts)).casefold().split()))


def _open(name: str) -> Any:
    from transformers import AutoTokenizer, PreTrainedTokenizerFast

    folder = (os.path.dirname(name) or ".") if os.path.basename(name) == TOKENIZER else name
    is_described = any(os.path.isfile(f"{folder}/{file}") for file in (TOKENIZER_CONFIG, "config.json"))
    if not is_described and (os.path.exists(name) or name.endswith(".json") or not storage.is_local(name)):
        bare = read_tokenizer(name)
        known = {
            role: [each for each in names if bare.token_to_id(each) is not None] for role, names in _USUAL_NAMES.items()
        }
        roles = {role: names[0] for role, names in known.items() if names}
        return PreTrainedTokenizerFast(tokenizer_object=bare, **roles)
    try:
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:
        cause = (
            "cannot be opened" if is_described else "no such folder, nor could it be fetched from the Hugging Face Hub"
        )
        raise TshegError(f"{redact(name)}: {cause} ({str(error).strip().splitlines()[0]})") from error
