"""The two searches of a linear-chain CRF. A path's score is the sum of its tokens' scores and its transitions'.

`scores` has a row for each token and a column for each label. Sentence i is the rows from `edges[i]` to `edges[i + 1]`.
"""

import numpy as np
from numba import njit


@njit(cache=True, fastmath=True)
def best_paths(
    scores: np.ndarray, edges: np.ndarray, transitions: np.ndarray, final: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi: each token's label, and for each sentence the lead of its best path over the second best."""
    labels, leads = np.empty(len(scores), np.int64), np.full(len(edges) - 1, 1e9)
    best = scores.astype(np.float64)
    for sentence in range(len(edges) - 1):
        start, end = edges[sentence], edges[sentence + 1]
        for at in range(start + 1, end):
            arriving = best[at - 1, 0] + transitions[0]
            for previous in range(1, len(final)):
                for label in range(len(final)):
                    arriving[label] = max(arriving[label], best[at - 1, previous] + transitions[previous, label])
            best[at] += arriving
        for at in range(end - 1, start - 1, -1):
            choices = best[at] + (final if at == end - 1 else transitions[:, labels[at + 1]])
            labels[at] = choices.argmax()
            winner, choices[labels[at]] = choices[labels[at]], -1e9
            leads[sentence] = min(leads[sentence], winner - choices.max())
    return labels, leads


@njit(cache=True, fastmath=True)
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
