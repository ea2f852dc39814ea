"""torch's linear layer and LSTM for the CPU, in whole numbers.

Products of 16-bit numbers are twice as fast as those of floats, and their sums are exact. So a row's result is the same
in every batch and on every machine. Each row of inputs and of weights is scaled to a length that 16 bits can hold. That
is about as fine as the half precision in which weights are stored, and no sum of products can then overflow.
"""

import numpy as np

from tsheg.errors import TshegError
from tsheg.models.reading.lanes import LANES, panel_sums
from tsheg.text.kernels import as_int, helper, kernel, subroutine

_LENGTH, _OFFSET = np.float32(32_000), np.float32(1 << 15)
# A panel of weights stays in the fastest cache while this many rows, or sequences, pass it.
_BLOCK, _TOGETHER = 16, 8
_SQUARE_STEP, _LARGEST_SQUARE = np.float32(2**-10), np.float32(2**20)
_CACHE_LINE = 64
_TINY, _HALF, _ONE = np.float32(1e-12), np.float32(0.5), np.float32(1)
# Lambert's continued fraction for tanh, as two polynomials in the square. It is within 0.0001 up to the limit.
_TANH_ABOVE, _TANH_BELOW = (tuple(map(np.float32, row)) for row in [(135135, 17325, 378, 1), (135135, 62370, 3150, 28)])
_TANH_LIMIT = np.float32(4.97)


class Linear:
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        outputs, inputs = weight.shape
        self.width = inputs
        weight = np.pad(weight.astype(np.float64), ((0, -outputs % LANES), (0, inputs % 2)))
        steps = np.maximum(np.sqrt((weight * weight).sum(axis=1)), _TINY).astype(np.float32) / _LENGTH
        whole = np.rint(weight / steps[:, None]).astype(np.int16)
        self.panels = _aligned(whole.reshape(len(whole) // LANES, LANES, weight.shape[1] // 2, 2).transpose(0, 2, 1, 3))
        """Each holds the weights of `LANES` outputs, for one pair of inputs after another."""
        self.steps = steps
        """What 1 stands for in each output's weights."""
        self.bias = bias.astype(np.float32)
        _check(bias.shape == (outputs,))

    @classmethod
    def stored_in(cls, weights: dict[str, np.ndarray], name: str) -> "Linear":
        return cls(weights[f"{name}.weight"], weights[f"{name}.bias"])

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """For rows of float32."""
        _check(inputs.shape[1] == self.width)
        outputs = np.empty((len(inputs), len(self.bias)), np.float32)
        whole, sums = np.empty((_BLOCK, inputs.shape[1] + 1), np.int16), np.empty((_BLOCK, len(self.steps)), np.int32)
        input_steps = np.empty(_BLOCK, np.float32)
        _multiply(inputs, self.panels, self.steps, self.bias, whole, input_steps, sums, outputs)
        return outputs


class Lstm:
    """One direction of one layer. Its recurrent weights may be two thin matrices, of which `narrowing` comes first."""

    def __init__(self, weights: dict[str, np.ndarray], name: str, suffix: str = "l0") -> None:
        bias = weights[f"{name}.bias_ih_{suffix}"].astype(np.float32) + weights[f"{name}.bias_hh_{suffix}"]
        self._input = Linear(weights[f"{name}.weight_ih_{suffix}"], bias)
        self._hidden = Linear(weights[f"{name}.weight_hh_{suffix}"], np.zeros_like(bias))
        narrowing = weights.get(f"{name}.narrowing_{suffix}", np.empty((0, len(bias) // 4)))
        self._narrowing = Linear(narrowing, np.zeros(len(narrowing)))
        size = len(bias) // 4
        _check(len(narrowing) <= size == self._narrowing.width and self._hidden.width == (len(narrowing) or size))

    def states(
        self, inputs: np.ndarray, input_of_row: np.ndarray, spans: np.ndarray, backwards: bool = False
    ) -> np.ndarray:
        """The state at each row. A sequence is a span of rows, and rows that read the same share one of `inputs`.

        Sequences are read a few at a time, which is fastest if the longer come first.
        """
        size, hidden, narrowing = len(self._hidden.bias) // 4, self._hidden, self._narrowing
        states = np.empty((len(input_of_row), size), np.float32)
        _read(
            from_inputs=self._input(inputs),
            input_of_row=input_of_row,
            spans=spans,
            backwards=backwards,
            narrowing_panels=narrowing.panels,
            narrowing_steps=narrowing.steps,
            narrowing_bias=narrowing.bias,
            panels=hidden.panels,
            steps=hidden.steps,
            gates=np.empty(4 * size, np.float32),
            cells=np.empty((_TOGETHER, size), np.float32),
            whole=np.empty((_TOGETHER, size + 1), np.int16),
            input_steps=np.empty(_TOGETHER, np.float32),
            sums=np.empty((_TOGETHER, len(hidden.steps)), np.int32),
            states=states,
        )
        return states


def tanh(values: np.ndarray) -> np.ndarray:
    """numpy's own differs in its last digit from one processor to another."""
    values = values.copy()
    _apply_tanh(values.ravel())
    return values


def _check(fits: bool) -> None:
    """A kernel would read past the end of an array."""
    if not fits:
        raise TshegError("the model is damaged: the sizes of its weights do not fit each other or its settings")


def _aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts where a line of the cache does. A load across two lines takes twice as long."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room.data, offset=-room.ctypes.data % _CACHE_LINE)
    copy[:] = array
    return copy


@helper
def _tanh(value: np.float32) -> np.float32:
    value = min(max(value, -_TANH_LIMIT), _TANH_LIMIT)
    square, above, below = value * value, _TANH_ABOVE, _TANH_BELOW
    numerator = above[0] + square * (above[1] + square * (above[2] + square))
    return value * numerator / (below[0] + square * (below[1] + square * (below[2] + square * below[3])))


@helper
def _sigmoid(value: np.float32) -> np.float32:
    return _HALF + _HALF * _tanh(_HALF * value)


@kernel
def _apply_tanh(values: np.ndarray) -> None:
    for at in range(len(values)):
        values[at] = _tanh(values[at])


@helper
def _round_to_steps(values: np.ndarray, step: np.float32, whole: np.ndarray) -> None:
    factor = _ONE / step
    for at in range(len(values)):
        # Cutting off the fraction is far faster than `rint`, and rounds alike once the number is positive.
        whole[at] = np.int32(values[at] * factor + (_OFFSET + _HALF)) - np.int32(_OFFSET)


@subroutine
def _round(values: np.ndarray, whole: np.ndarray) -> np.float32:
    """As finely as their length allows. Returns what 1 stands for."""
    # The squares are rounded up. Whole numbers can be added in any order, and so side by side.
    total = len(values)
    for at in range(len(values)):
        total += as_int(np.int32(min(values[at] * values[at], _LARGEST_SQUARE) / _SQUARE_STEP))
    squares = np.float32(total) * _SQUARE_STEP
    if squares >= _LARGEST_SQUARE:
        # One may have been cut short above. That is rare, so this sum may be slow.
        for at in range(len(values)):
            squares += values[at] * values[at]
    step = np.sqrt(squares) / _LENGTH
    _round_to_steps(values, step, whole)
    return step


@subroutine
def _whole_products(panels: np.ndarray, whole: np.ndarray, rows: int, sums: np.ndarray, reverse: bool) -> None:
    """Fill the first `rows` of `sums`. Callers `reverse` the panels by turns, to start with those in the cache."""
    for turn in range(len(panels)):
        panel = len(panels) - 1 - turn if reverse else turn
        lane = panel * LANES
        for row in range(0, rows - 1, 2):
            panel_sums(panels[panel], (whole[row], whole[row + 1]), (sums[row][lane:], sums[row + 1][lane:]))
        if rows % 2:
            panel_sums(panels[panel], (whole[rows - 1],), (sums[rows - 1][lane:],))


@kernel
def _multiply(
    inputs: np.ndarray,
    panels: np.ndarray,
    steps: np.ndarray,
    bias: np.ndarray,
    whole: np.ndarray,
    input_steps: np.ndarray,
    sums: np.ndarray,
    outputs: np.ndarray,
) -> None:
    for first in range(0, len(inputs), _BLOCK):
        rows = min(_BLOCK, len(inputs) - first)
        for row in range(rows):
            input_steps[row] = _round(inputs[first + row], whole[row])
        _whole_products(panels, whole, rows, sums, first // _BLOCK % 2 == 1)
        for row in range(rows):
            _add_scaled(bias, sums[row], input_steps[row], steps, outputs[first + row])


@kernel
def _read(
    from_inputs: np.ndarray,
    input_of_row: np.ndarray,
    spans: np.ndarray,
    backwards: bool,
    narrowing_panels: np.ndarray,
    narrowing_steps: np.ndarray,
    narrowing_bias: np.ndarray,
    panels: np.ndarray,
    steps: np.ndarray,
    gates: np.ndarray,
    cells: np.ndarray,
    whole: np.ndarray,
    input_steps: np.ndarray,
    sums: np.ndarray,
    states: np.ndarray,
) -> None:
    """`from_inputs` is what each input adds to the gates. From `gates` to `sums`, the arrays are room to work in."""
    # No value of a state is beyond 1, which bounds its length.
    state_step = np.float32(np.sqrt(cells.shape[1])) / _LENGTH
    for first in range(0, len(spans), _TOGETHER):
        done, unfinished = 0, min(_TOGETHER, len(spans) - first)
        for sequence in range(unfinished):
            _clear(cells[sequence])
            _clear(sums[sequence])
            input_steps[sequence] = state_step
        while unfinished:
            sequences, unfinished = unfinished, 0
            for sequence in range(sequences):
                start, end = spans[first + sequence, 0], spans[first + sequence, 1]
                if start + done < end:
                    row = end - 1 - done if backwards else start + done
                    _add_scaled(from_inputs[input_of_row[row]], sums[sequence], input_steps[sequence], steps, gates)
                    _advance(gates, cells[sequence], states[row])
                    _round_to_steps(states[row], state_step, whole[sequence])
                if start + done + 1 < end:
                    unfinished = sequence + 1
            done += 1
            if len(narrowing_panels):
                # The gates are done with, so their array can hold the narrowed state.
                _whole_products(narrowing_panels, whole, unfinished, sums, done % 2 == 1)
                narrowed = gates[: len(narrowing_bias)]
                for sequence in range(unfinished):
                    _add_scaled(narrowing_bias, sums[sequence], state_step, narrowing_steps, narrowed)
                    input_steps[sequence] = _round(narrowed, whole[sequence])
            _whole_products(panels, whole, unfinished, sums, done % 2 == 1)


@helper
def _clear(values: np.ndarray) -> None:
    for at in range(len(values)):
        values[at] = 0


@helper
def _add_scaled(base: np.ndarray, sums: np.ndarray, input_step: np.float32, steps: np.ndarray, to: np.ndarray) -> None:
    for at in range(len(to)):
        to[at] = base[at] + np.float32(sums[at]) * input_step * steps[at]


@helper
def _advance(gates: np.ndarray, cell: np.ndarray, state: np.ndarray) -> None:
    size = len(cell)
    write, keep, content, show = gates, gates[size:], gates[2 * size :], gates[3 * size :]
    for unit in range(size):
        cell[unit] = _sigmoid(keep[unit]) * cell[unit] + _sigmoid(write[unit]) * _tanh(content[unit])
    for unit in range(size):
        state[unit] = _sigmoid(show[unit]) * _tanh(cell[unit])
