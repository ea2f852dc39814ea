import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tsheg.models import duplicates
from tsheg.models.reading.layers import Linear, Lstm, tanh

SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(0, 40), st.integers(1, 70), st.integers(1, 70), st.sampled_from([0, 0.01, 1, 300, 1e6]))
def test_a_linear_layer_equals_numpys_product(seed, rows, width, outputs, size):
    generator = np.random.default_rng(seed)
    weight, bias = generator.normal(size=(outputs, width)), generator.normal(size=outputs)
    inputs = (size * generator.normal(size=(rows, width))).astype(np.float32)
    layer = Linear(weight, bias)
    np.testing.assert_allclose(layer(inputs), inputs @ weight.T + bias, atol=2e-4 * (size + 0.1) * width)
    assert np.array_equal(layer(inputs[1::2].copy()), layer(inputs)[1::2])


@pytest.mark.parametrize("width", [1, 2, 500])
def test_the_largest_sums_do_not_overflow(width):
    layer = Linear(np.full((1, width), -9.0), np.zeros(1))
    assert layer(np.full((1, width), 900, np.float32))[0, 0] == pytest.approx(-8100 * width, rel=2e-3)


@given(
    SEEDS, st.lists(st.integers(1, 6), min_size=1, max_size=20), st.integers(1, 20), st.booleans(), st.integers(0, 3)
)
def test_an_lstm_equals_torchs(seed, lengths, size, backwards, rank):
    torch.manual_seed(seed)
    plain, inputs = torch.nn.LSTM(5, size), torch.randn(7, 5)
    input_of_row, ends = torch.randint(7, (sum(lengths),)).int().numpy(), np.cumsum(lengths)
    weights = {f"a.{name}": tensor.numpy() for name, tensor in plain.state_dict().items()}
    if rank := min(rank, size):
        widening, narrowing = 0.5 * torch.randn(4 * size, rank), 0.5 * torch.randn(rank, size)
        plain.weight_hh_l0.data.copy_(widening @ narrowing)
        weights |= {"a.weight_hh_l0": widening.numpy(), "a.narrowing_l0": narrowing.numpy()}
    lstm = Lstm(weights, "a")
    spans = np.column_stack([ends - lengths, ends])
    states, order = lstm.states(inputs.numpy(), input_of_row, spans, backwards), -1 if backwards else 1
    for start, end in spans:
        expected = plain(inputs[input_of_row[start:end][::order].copy()])[0].detach().numpy()[::order]
        np.testing.assert_allclose(states[start:end], expected, atol=1e-3)


def test_tanh():
    values = np.linspace(-30, 30, 10_001, dtype=np.float32)
    np.testing.assert_allclose(tanh(values), np.tanh(values), atol=1.1e-4)
    assert np.abs(tanh(values)).max() <= 1


@given(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=80))
def test_minhash_keeps_the_lowest_of_each_order(hashes):
    hashes = np.array(hashes, np.uint32)
    lowest = (hashes[:, None] * duplicates._FACTORS + duplicates._OFFSETS).min(axis=0)
    assert np.array_equal(duplicates.signatures([hashes])[1][0], lowest[:: duplicates.BAND_SIZE].astype(np.uint8))
