"""XLM-RoBERTa as a teacher of Thai sentence ends. It is far too slow to ship, but it knows the language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from tsheg.models.boundaries.labelled import Labelled, labelled_windows
from tsheg.models.reading.optimiser import fast_arithmetic, optimise
from tsheg.text.thai import THAI

NAME = "FacebookAI/xlm-roberta-base"
# Half of its layers, which halves the time.
_LAYERS = 6
# A passage is a stretch of pieces that is scored, with a margin on each side that is only read.
_STRETCH, _MARGIN = 110, 24
_PIECES_IN_BATCH = 1500


class Passage(NamedTuple):
    ids: list[int]
    places: np.ndarray
    """For each of its candidates, the piece after the space."""
    candidates: np.ndarray
    """Their rows among all candidates."""


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        self.encoder = AutoModel.from_pretrained(
            NAME, num_hidden_layers=_LAYERS, add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        # A quarter of a million rows of embeddings would take most of each step to update.
        self.encoder.embeddings.requires_grad_(False)
        self.output = nn.Linear(2 * self.encoder.config.hidden_size, 1)

    def passages(self, examples: Sequence[Labelled]) -> tuple[list[Passage], list[np.ndarray], np.ndarray]:
        """Also each example's candidates as offsets, and every candidate's label."""
        windows, labels = labelled_windows(examples, THAI)
        offsets = windows.tokens.group_by_text(windows.positions, windows.offsets)
        rows = windows.tokens.group_by_text(windows.positions, np.arange(len(windows)))
        encoded = self.tokenizer(
            [each.text for each in examples], add_special_tokens=False, return_offsets_mapping=True
        )
        passages = []
        for ids, spans, cuts, candidates in zip(
            encoded["input_ids"], encoded["offset_mapping"], offsets, rows, strict=True
        ):
            pieces = np.searchsorted([end for _, end in spans], cuts, side="right").clip(max=len(ids) - 1)
            for stretch in np.unique(pieces // _STRETCH):
                start, inside = max(stretch * _STRETCH - _MARGIN, 0), pieces // _STRETCH == stretch
                read = ids[start : (stretch + 1) * _STRETCH + _MARGIN]
                passages.append(
                    Passage([self.tokenizer.cls_token_id, *read], pieces[inside] - start + 1, candidates[inside])
                )
        return passages, offsets, labels

    def forward(self, batch: Sequence[Passage]) -> Tensor:
        """The logit of each candidate, from the pieces on its two sides."""
        padded = self.tokenizer.pad({"input_ids": [passage.ids for passage in batch]}, return_tensors="pt")
        states = self.encoder(**padded).last_hidden_state
        rows = np.repeat(np.arange(len(batch)), [len(passage.places) for passage in batch])
        places = np.concatenate([passage.places for passage in batch])
        return self.output(torch.cat([states[rows, places - 1], states[rows, places]], dim=1)).squeeze(1).float()

    def fit(self, examples: Sequence[Labelled]) -> "Teacher":
        """One pass over the examples."""
        passages, _, labels = self.passages(examples)
        batches = _batches([passage for passage in passages if np.isfinite(labels[passage.candidates]).any()])

        def loss(step: int) -> Tensor:
            wanted = torch.from_numpy(labels[np.concatenate([passage.candidates for passage in batches[step]])])
            known = wanted.isfinite()
            return nn.functional.binary_cross_entropy_with_logits(self(batches[step])[known], wanted[known])

        self.train()
        optimise("teacher", [each for each in self.parameters() if each.requires_grad], loss, len(batches), rate=1e-4)
        return self.eval()

    def label(self, texts: Sequence[str]) -> list[dict]:
        """Rows with the probability of each candidate."""
        examples = [Labelled(text, frozenset(), frozenset()) for text in texts]
        passages, offsets, labels = self.passages(examples)
        shares = np.zeros(len(labels))
        with torch.no_grad(), fast_arithmetic():
            for batch in _batches(passages):
                shares[np.concatenate([passage.candidates for passage in batch])] = torch.sigmoid(self(batch)).numpy()
        shares = iter(shares.round(4).tolist())
        return [
            {"text": example.text, "probabilities": [[offset, next(shares)] for offset in cuts.tolist()]}
            for example, cuts in zip(examples, offsets, strict=True)
        ]


def _batches(passages: list[Passage]) -> list[list[Passage]]:
    """Passages of like length go together, so that little is padding."""
    shuffled = [passages[at] for at in torch.randperm(len(passages)).tolist()]
    batches: list[list[Passage]] = [[]]
    for passage in sorted(shuffled, key=lambda passage: len(passage.ids) // 8):
        if len(batches[-1]) * len(passage.ids) >= _PIECES_IN_BATCH:
            batches.append([])
        batches[-1].append(passage)
    return [batches[at] for at in torch.randperm(len(batches)).tolist()]
