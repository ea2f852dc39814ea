"""A data collator for masked language models that hides whole words or whole expressions. It needs torch."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import torch
from torch.nn.utils.rnn import pad_sequence

from tsheg.errors import UsageError

# Neighbours with the same number in one of these columns are in one unit.
_JOINING_COLUMNS = {"token": [], "word": ["word_ids"], "expression": ["word_ids", "expression_ids"]}
_NONE, _IGNORED_LABEL = -1, -100
# As for BERT. The other tenth of the chosen units is left as it is.
_SHARE_MASKED, _SHARE_RANDOM = 0.8, 0.1


class MaskingCollator:
    """Turns rows of `tsheg tokenize` into `input_ids`, `attention_mask` and `labels`. It draws from torch's generator.

    Args:
        tokenizer: The folder's, from `AutoTokenizer`.
        unit: What is hidden at once. With `expression`, a word outside any expression is a unit too.
        probability: That a unit is chosen, which is also the share of the tokens.
    """

    def __init__(
        self, tokenizer: Any, unit: Literal["token", "word", "expression"] = "word", probability: float = 0.15
    ) -> None:
        if unit not in _JOINING_COLUMNS or not 0 < probability <= 1:
            raise UsageError(
                f"unit must be one of {', '.join(_JOINING_COLUMNS)}, and probability above 0 and at most 1"
            )
        if tokenizer.mask_token_id is None:
            raise UsageError("this tokenizer has no mask token, so it is not for a masked language model")
        # Trainer saves a collator's `tokenizer` beside the model.
        self.tokenizer, self.unit, self.probability = tokenizer, unit, probability
        self._is_plain = ~torch.isin(torch.arange(len(tokenizer)), torch.tensor(tokenizer.all_special_ids))
        self._plain_ids = self._is_plain.nonzero().flatten()

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        ids = _padded(rows, "input_ids", self.tokenizer.pad_token_id or 0)
        is_filled = torch.arange(ids.shape[1]) < torch.tensor([[len(row["input_ids"])] for row in rows])
        goes_on = torch.zeros_like(ids, dtype=torch.bool)
        for numbers in (_padded(rows, name, _NONE) for name in _JOINING_COLUMNS[self.unit]):
            goes_on[:, 1:] |= (numbers[:, 1:] == numbers[:, :-1]) & (numbers[:, 1:] != _NONE)
        units = (~goes_on).flatten().cumsum(0).view_as(ids)

        # Each unit draws once for whether it is chosen, and once for what becomes of it.
        choices, fates = torch.rand(2, ids.numel() + 1)[:, units]
        is_text = is_filled & self._is_plain[ids]
        # The lowest draw always counts, as a batch with nothing to predict has no loss.
        is_chosen = is_text & (choices <= max(self.probability, float(choices.where(is_text, 1).min())))
        random_ids = self._plain_ids[torch.randint(len(self._plain_ids), ids.shape)]
        replacements = random_ids.where(fates >= _SHARE_MASKED, self.tokenizer.mask_token_id)
        return {
            "input_ids": replacements.where(is_chosen & (fates < _SHARE_MASKED + _SHARE_RANDOM), ids),
            "attention_mask": is_filled.long(),
            "labels": ids.where(is_chosen, _IGNORED_LABEL),
        }


def _padded(rows: Sequence[Mapping[str, Any]], column: str, padding: int) -> torch.Tensor:
    if column not in rows[0]:
        advice = "`tsheg tokenize` writes them, and Trainer keeps them only with remove_unused_columns=False"
        if column == "expression_ids":
            advice = "build the corpus with --mark-mwes, and tokenize it again"
        raise UsageError(f"the rows have no {column}; {advice}")
    values = [torch.as_tensor(row[column], dtype=torch.long) for row in rows]
    return pad_sequence(values, batch_first=True, padding_value=padding)
