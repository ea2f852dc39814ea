from types import SimpleNamespace

import pytest
import torch

from tsheg.errors import UsageError
from tsheg.masking import MaskingCollator

ROW = {
    "input_ids": [1, 10, 11, 12, 13, 14, 15, 2, 16],
    "word_ids": [-1, 0, 0, 1, 2, 2, 3, -1, 4],
    "expression_ids": [-1, -1, -1, 0, 0, -1, -1, -1, -1],
}
SHORT = {name: values[:3] for name, values in ROW.items()}


class FakeTokenizer(SimpleNamespace):
    pad_token_id, mask_token_id, all_special_ids = 0, 3, (0, 1, 2, 3)

    def __len__(self):
        return 1000


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("token", {(1,), (2,), (3,), (4,), (5,), (6,), (8,)}),
        ("word", {(1, 2), (3,), (4, 5), (6,), (8,)}),
        ("expression", {(1, 2), (3, 4, 5), (6,), (8,)}),
    ],
)
def test_a_unit_is_chosen_whole_and_a_batch_always_has_one(unit, expected):
    torch.manual_seed(0)
    collate = MaskingCollator(FakeTokenizer(), unit, probability=1e-9)
    chosen = {tuple(torch.where(collate([ROW])["labels"][0] != -100)[0].tolist()) for _ in range(100)}
    assert chosen == expected


def test_the_shares_are_berts():
    torch.manual_seed(0)
    batch = MaskingCollator(FakeTokenizer())([ROW] * 10_000)
    ids, original, is_chosen = batch["input_ids"], torch.tensor([ROW["input_ids"]] * 10_000), batch["labels"] != -100
    assert is_chosen.sum() / 70_000 == pytest.approx(0.15, abs=0.01)
    assert torch.equal(batch["labels"][is_chosen], original[is_chosen])
    assert torch.equal(ids[~is_chosen], original[~is_chosen])
    assert (ids[is_chosen] == 3).float().mean() == pytest.approx(0.8, abs=0.02)
    assert (ids == original)[is_chosen].float().mean() == pytest.approx(0.1, abs=0.02)
    assert ids[is_chosen].min() == 3


def test_padding_is_neither_seen_nor_predicted():
    batch = MaskingCollator(FakeTokenizer(), probability=1)([ROW, SHORT])
    assert batch["attention_mask"][1].tolist() == [1] * 3 + [0] * 6
    assert batch["labels"][1].tolist() == [-100, 10, 11] + [-100] * 6
    assert batch["input_ids"][1, 3:].tolist() == [0] * 6


def test_what_is_missing_is_named():
    with pytest.raises(UsageError, match="remove_unused_columns"):
        MaskingCollator(FakeTokenizer())([{"input_ids": [1, 5]}])
    with pytest.raises(UsageError, match="--mark-mwes"):
        MaskingCollator(FakeTokenizer(), "expression")([{"input_ids": [1, 5], "word_ids": [-1, 0]}])
    with pytest.raises(UsageError, match="no mask token"):
        MaskingCollator(FakeTokenizer(mask_token_id=None))
