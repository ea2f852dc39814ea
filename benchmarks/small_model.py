"""A small transformer, its pretraining and its fine-tuning. Each run takes one core."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

WIDTH, LAYERS, HEADS = 128, 2, 4
LENGTH, SEQUENCES_A_STEP = 128, 16
PRETRAINING_RATE, TUNING_RATE = 4e-3, 1e-3
TUNING_EPOCHS, TITLES_A_STEP = 3, 32
IGNORED = -100
# Logits for this many tokens at a time stay in the processor's cache.
_TOKENS_A_CHUNK = 256

Batch = dict[str, Tensor]
"""`input_ids`, `labels`, and for a masked model `attention_mask`."""


def half_precision() -> torch.autocast:
    """bfloat16 is four times as fast on a processor that has it, and far slower on any other."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def _rotated(vectors: Tensor) -> Tensor:
    """Rotary positions: each pair of a head's dimensions turns by an angle that grows with the position."""
    positions, half = vectors.shape[-2], vectors.shape[-1] // 2
    angles = torch.arange(positions)[:, None] * 1000 ** (-torch.arange(half) / half)
    cosines, sines = angles.cos().to(vectors.dtype), angles.sin().to(vectors.dtype)
    first, second = vectors.chunk(2, dim=-1)
    return torch.cat([first * cosines - second * sines, first * sines + second * cosines], dim=-1)


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before_attention = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.after_attention = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, states: Tensor, visible: Tensor | None) -> Tensor:
        by_head = self.before_attention(states).unflatten(-1, (3 * HEADS, -1)).transpose(1, 2)
        queries, keys, values = by_head.chunk(3, dim=1)
        attended = functional.scaled_dot_product_attention(
            _rotated(queries), _rotated(keys), values, visible, is_causal=visible is None
        )
        states = states + self.after_attention(attended.transpose(1, 2).flatten(2))
        return states + self.feed_forward(states)


class Model(nn.Module):
    def __init__(self, entries: int, is_causal: bool) -> None:
        super().__init__()
        self.is_causal = is_causal
        self.embeddings = nn.Embedding(entries, WIDTH)
        nn.init.normal_(self.embeddings.weight, std=0.05)
        self.layers = nn.ModuleList(_Layer() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        states = self.embeddings(ids)
        for layer in self.layers:
            states = layer(states, None if self.is_causal else attention_mask.bool()[:, None, None])
        return self.norm(states)

    def nats(self, batch: Batch) -> Tensor:
        """The summed loss on the tokens that have a label."""
        has_label = batch["labels"] != IGNORED
        states = self(batch["input_ids"], batch.get("attention_mask"))[has_label]
        chunks = zip(states.split(_TOKENS_A_CHUNK), batch["labels"][has_label].split(_TOKENS_A_CHUNK), strict=True)
        return sum(_nats(functional.linear(chunk, self.embeddings.weight), labels) for chunk, labels in chunks)


@torch.autocast("cpu", enabled=False)
def _nats(logits: Tensor, labels: Tensor) -> Tensor:
    """Autocast would first copy the logits to full precision, which takes a quarter of a step's time."""
    return functional.cross_entropy(logits, labels, reduction="none").float().sum()


def _optimise(model: nn.Module, losses: Iterator[Callable[[], Tensor]], steps: int, rate: float) -> None:
    """AdamW, with a warm-up and then a linear fall to zero."""
    optimiser = torch.optim.AdamW(model.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(20 * (step + 1) / steps, 1 - step / steps))
    for loss_of in itertools.islice(losses, steps):
        with half_precision():
            loss = loss_of()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()


def shuffled(count: int, size: int) -> Iterator[Tensor]:
    """Batches of row numbers, epoch after epoch."""
    while True:
        yield from torch.randperm(count)[: count - count % size].split(size)


def pretrain(model: Model, batches: Iterator[Batch], tokens: int) -> None:
    losses = (lambda batch=batch: model.nats(batch) / (batch["labels"] != IGNORED).sum() for batch in batches)
    _optimise(model, losses, tokens // (LENGTH * SEQUENCES_A_STEP), PRETRAINING_RATE)


@torch.no_grad()
def causal_bits(model: Model, texts: Sequence[list[int]], separator: int) -> float:
    """To write each text after a separator. A token sees half a sequence of context or more, if there is so much."""
    inputs, labels = [], []
    for ids in texts:
        tokens = torch.tensor([separator, *ids])
        for first in range(0, len(ids), LENGTH // 2):
            start, end = max(first - LENGTH // 2, 0), min(first + LENGTH // 2, len(ids))
            inputs.append(tokens[start:end])
            labels.append(functional.pad(tokens[first + 1 : end + 1], (first - start, 0), value=IGNORED))
    inputs, labels = pad_sequence(inputs, True), pad_sequence(labels, True, IGNORED)
    batches = zip(inputs.split(SEQUENCES_A_STEP), labels.split(SEQUENCES_A_STEP), strict=True)
    return sum(float(model.nats({"input_ids": ids, "labels": wanted})) for ids, wanted in batches) / math.log(2)


@torch.no_grad()
def masked_bits(model: Model, rows: Sequence[dict], mask: int, by_word: bool, every: int = 7) -> float:
    """Of each token, when every seventh token or word is hidden with it. This is no probability of the text."""
    ids, words = (
        pad_sequence([torch.tensor(row[name]) for row in rows], True, -1) for name in ("input_ids", "word_ids")
    )
    units = words if by_word else torch.arange(ids.shape[1]).expand_as(ids)
    nats = 0.0
    for batch, phase in itertools.product(torch.arange(len(ids)).split(SEQUENCES_A_STEP), range(every)):
        is_hidden = (units[batch] % every == phase) & (words[batch] >= 0)
        inputs, labels = ids[batch].clamp(min=0).masked_fill(is_hidden, mask), ids[batch].where(is_hidden, IGNORED)
        nats += float(model.nats({"input_ids": inputs, "attention_mask": ids[batch] >= 0, "labels": labels}))
    return nats / math.log(2)


def fine_tuned_accuracy(model: Model, train: list[tuple[list[int], int]], test: list[tuple[list[int], int]]) -> float:
    """All weights are tuned, with a linear layer on the mean of a title's states."""
    head = nn.Linear(WIDTH, max(label for _, label in train) + 1)

    def logits_and_labels(rows: Sequence[tuple[list[int], int]]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence([torch.tensor(ids[:LENGTH]) for ids, _ in rows], True, IGNORED)
        is_text = ids != IGNORED
        means = (model(ids.clamp(min=0), is_text) * is_text[..., None]).sum(1) / is_text.sum(1, keepdim=True)
        return head(means), torch.tensor([label for _, label in rows])

    losses = (
        lambda rows=rows: functional.cross_entropy(*logits_and_labels([train[row] for row in rows]))
        for rows in shuffled(len(train), TITLES_A_STEP)
    )
    _optimise(nn.ModuleList([model, head]), losses, TUNING_EPOCHS * (len(train) // TITLES_A_STEP), TUNING_RATE)
    with torch.no_grad():
        logits, labels = logits_and_labels(test)
    return 100 * float((logits.argmax(1) == labels).float().mean())
