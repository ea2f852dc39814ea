"""The folder that `tsheg tokenize` writes."""

import re

import pyarrow as pa

from tsheg.formats import storage
from tsheg.formats.corpus import SPLITS

TOKENIZER, TOKENIZER_CONFIG = "tokenizer.json", "tokenizer_config.json"
SEQUENCES = pa.schema({name: pa.list_(pa.int32()) for name in ("input_ids", "word_ids", "expression_ids")})

_DATA_FILE = re.compile(rf"(?:{'|'.join(SPLITS)})-.*\.parquet")
# `AutoTokenizer` reads each of these that it finds, so none may be left from another tokenizer.
_TOKENIZER_FILES = (TOKENIZER, TOKENIZER_CONFIG, "special_tokens_map.json", "added_tokens.json")


def present_files(folder: str) -> set[str]:
    """The files that would be read as sequences or as the tokenizer, whoever wrote them."""
    return {name for name in storage.names_in(folder) if _DATA_FILE.fullmatch(name) or name in _TOKENIZER_FILES}
