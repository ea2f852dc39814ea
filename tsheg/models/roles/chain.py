"""The two searches of a linear-chain CRF. A path's score is the sum of its tokens' scores and its transitions'.

`scores` has a row for each token and a column for each label. Sentence i is the rows from `edges[i]` to `edges[i + 1]`.
"""

import numpy as np

from tsheg.text.kernels import kernel, training_kernel


def best_paths(scores: np.ndarray, edges: np.ndarray, transitions: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Viterbi: each token's label."""
    moves, labels = transitions.astype(np.float32), np.empty(len(scores), np.int64)
    arriving = np.empty(len(final), np.float32)
    _search(scores.astype(np.float32), edges, moves, moves.min(axis=1), moves.max(axis=1), final, arriving, labels)
    return labels


@kernel
def _search(
    best: np.ndarray,
    edges: np.ndarray,
    moves: np.ndarray,
    worst_moves: np.ndarray,
    best_moves: np.ndarray,
    final: np.ndarray,
    arriving: np.ndarray,
    labels: np.ndarray,
) -> None:
    """`best` starts as the scores, and becomes that of the best path to each label at each token."""
    for sentence in range(len(edges) - 1):
        start, end = edges[sentence], edges[sentence + 1]
        for at in range(start + 1, end):
            # Every label can be reached with this score, so a path that cannot beat it is not followed.
            assured = -np.inf
            for previous in range(len(moves)):
                assured = max(assured, best[at - 1, previous] + worst_moves[previous])
            for label in range(len(arriving)):
                arriving[label] = assured
            for previous in range(len(moves)):
                so_far, onwards = best[at - 1, previous], moves[previous]
                for label in range(len(arriving) if so_far + best_moves[previous] >= assured else 0):
                    arriving[label] = max(arriving[label], so_far + onwards[label])
            for label in range(len(arriving)):
                best[at, label] += arriving[label]
        for at in range(end - 1, start - 1, -1):
            winning = -np.inf
            for label in range(len(moves)):
                score = best[at, label] + (final[label] if at == end - 1 else moves[label, labels[at + 1]])
                if score > winning:
                    winning, labels[at] = score, label


@training_kernel
def marginals(
    scores: np.ndarray, edges: np.ndarray, transitions: np.ndarray, final: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Forward-backward: each label's probability at each token, each transition's expected count, and the log of Z."""
    count = len(final)
    moves, expected, log_total = np.exp(transitions), np.zeros((count, count)), 0.0
    emitted, forward = np.empty(scores.shape), np.zeros(scores.shape)
    totals = np.empty(len(scores))
    for sentence in range(len(edges) - 1):
        start, end = edges[sentence], edges[sentence + 1]
        for at in range(start, end):
            # Each step is scaled to sum to 1, so that nothing overflows.
            top = scores[at].max()
            emitted[at] = np.exp(scores[at] - top + (final if at == end - 1 else np.zeros(count)))
            if at == start:
                forward[at] = 1.0
            else:
                for previous in range(count):
                    for label in range(count):
                        forward[at, label] += forward[at - 1, previous] * moves[previous, label]
            forward[at] *= emitted[at]
            totals[at] = forward[at].sum()
            forward[at] /= totals[at]
            log_total += top + np.log(totals[at])
        backward = np.ones(count)
        for at in range(end - 1, start, -1):
            ahead = emitted[at] * backward / totals[at]
            # From here on, this row of `forward` holds the marginals.
            forward[at] *= backward
            for previous in range(count):
                onwards, so_far = 0.0, forward[at - 1, previous]
                for label in range(count):
                    move = moves[previous, label] * ahead[label]
                    onwards += move
                    expected[previous, label] += so_far * move
                backward[previous] = onwards
        forward[start] *= backward
    return forward, expected, log_total
