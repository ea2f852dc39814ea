"""What the scorer sees of each block. It sees no word and no punctuation, so it serves every language alike.

Most features place a block against a guess at the article. `belief` is that guess: for each block, from 0 to 1.
"""

from typing import Any

import numpy as np

from tsheg.models.articles.hints import HINTS
from tsheg.models.articles.outline import Outline

Features = dict[str, np.ndarray]

_PARAGRAPH_LENGTH = 200
# So that one endless block, such as a licence or a dump of data, does not outweigh the article.
_HEAVIEST_BLOCK = 3000
_BOX_LEVELS = 4
_DOUBT = 0.1
_IS_FURNITURE = np.isin(HINTS, ["comments", "footer", "related", "overlay", "menu"])
_MARKS_AN_END = np.isin(
    HINTS, ["comments", "related", "sharing", "tags", "credit", "footer", "menu", "prompt", "aside", "button"]
)
_NEIGHBOURS = (-2, -1, 1, 2)


def _first_guess(outline: Outline) -> np.ndarray:
    """Long blocks that are not links, after the title, and not in a box that calls itself furniture."""
    heading, runs = outline.heading or 0, outline.hinted_runs
    is_doubtful = outline.is_later_copy.copy()
    holds_heading = (runs.starts <= heading) & (heading < runs.ends)
    is_furniture = _IS_FURNITURE[runs.hints] & ~holds_heading
    for start, end in zip(runs.starts[is_furniture].tolist(), runs.ends[is_furniture].tolist(), strict=True):
        is_doubtful[start:end] = True
    belief = np.minimum(outline.unlinked_lengths / _PARAGRAPH_LENGTH, 1) * (1 - outline.link_shares)
    belief[is_doubtful] *= _DOUBT
    # The title may also stand in a footer or in a box for sharing, with the article before it.
    if outline.title_shares[heading] > 0.3 and belief[heading:].sum() > 0.25 * belief.sum():
        belief[:heading] *= _DOUBT
    return belief


def block_features(outline: Outline) -> np.ndarray:
    """A row for each block."""
    belief = _first_guess(outline)
    sizes = np.minimum(outline.lengths, _HEAVIEST_BLOCK)
    weights = belief * sizes + 1e-3
    features = (
        _of_block(outline, belief)
        | _of_neighbours(outline, belief)
        | _of_boxes(outline, sizes, weights)
        | _of_markup(outline)
        | _of_like_blocks(outline, sizes, weights)
        | _of_place(outline, sizes, weights)
    )
    beside_article, around_article = hints_of_boxes(outline, weights)
    passed = _hints_passed(np.maximum(beside_article, outline.own_hints), weights)
    columns = [np.array(list(features.values())).T, outline.own_hints, beside_article, around_article, passed]
    return np.hstack(columns, dtype=np.float32)


def _hints_passed(hints: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How many blocks with each hint lie on the way to the article's middle. Tags and buttons often mark its end."""
    counts = np.cumsum(hints[:, _MARKS_AN_END], axis=0)
    return 2 * scaled(np.abs(counts - counts[_middle(weights)]))


def _middle(weights: np.ndarray) -> int:
    totals = np.cumsum(weights)
    return int(np.searchsorted(totals, totals[-1] / 2))


def scaled(counts: Any) -> Any:
    """From 0 to about 1 for counts up to a few thousand."""
    return np.log1p(counts) / 8


def _of_block(outline: Outline, belief: np.ndarray) -> Features:
    return {
        "belief": belief,
        "length": scaled(np.minimum(outline.lengths, _HEAVIEST_BLOCK)),
        "paragraph length": np.minimum(outline.lengths / _PARAGRAPH_LENGTH, 1),
        "link share": outline.link_shares,
        "is repeated": outline.copies > 1,
        "is later copy": outline.is_later_copy,
        "title share": outline.title_shares,
    }


def _of_neighbours(outline: Outline, belief: np.ndarray) -> Features:
    boxes, paths = outline.boxes.of_block + 1, outline.paths + 1
    count, reach = len(belief), max(_NEIGHBOURS)
    # Beyond the page's ends lie empty blocks, in box 0 and on path 0, which no real block now has.
    padded = np.zeros((5, reach + count + reach))
    padded[:, reach:-reach] = belief, scaled(outline.lengths), outline.link_shares, boxes, paths
    features: Features = {}
    for step in _NEIGHBOURS:
        first = reach + step
        other_belief, length, link_share, box, path = padded[:, first : first + count]
        features |= {
            f"belief at {step}": other_belief,
            f"length at {step}": length,
            f"link share at {step}": link_share,
            f"same box at {step}": box == boxes,
            f"same path at {step}": path == paths,
        }
    return features


def _of_boxes(outline: Outline, sizes: np.ndarray, weights: np.ndarray) -> Features:
    boxes = outline.boxes
    box_weights, box_sizes = boxes.sums(weights), boxes.sums(sizes)
    shares, densities = box_weights / box_weights[0], box_weights / box_sizes
    link_shares = boxes.sums(outline.link_lengths) / boxes.sums(outline.lengths)
    block_counts = scaled(boxes.block_counts)

    features: Features = {}
    box = boxes.of_block
    for level in range(_BOX_LEVELS):
        features |= {
            f"share in box {level}": shares[box],
            f"density of box {level}": densities[box],
            f"link share of box {level}": link_shares[box],
            f"blocks in box {level}": block_counts[box],
        }
        box = boxes.parents[box]

    # The main box has the most of the article and the least else. The core holds the most of it directly.
    main = np.argmax(shares * np.sqrt(densities))
    direct_shares = np.bincount(boxes.of_block, weights, len(shares)) / box_weights[0]
    core = np.argmax(direct_shares)
    numbers = np.arange(len(sizes))
    features["direct share of box"] = direct_shares[boxes.of_block] / direct_shares[core]
    for name, chosen in {"main": main, "core": core, "around core": boxes.parents[core]}.items():
        features[f"before {name}"] = numbers < boxes.starts[chosen]
        features[f"after {name}"] = numbers >= boxes.ends[chosen]
    return features


def _of_markup(outline: Outline) -> Features:
    """A caption follows a picture, a teaser has one, and a widget has many tags for little text."""
    boxes = outline.boxes
    images, tags = np.minimum(outline.images, 2) / 2, 2 * scaled(outline.tags)
    images_a_block = np.minimum(boxes.sums(outline.images) / boxes.block_counts, 1)
    text_a_tag = 1.5 * scaled(boxes.sums(outline.lengths) / (1 + boxes.sums(outline.tags)))
    outer_box = boxes.parents[boxes.of_block]
    return {
        "images before": images,
        "images after": np.append(images[1:], 0),
        "images before the last block": np.append(0, images[:-1]),
        "tags before": tags,
        "tags after": np.append(tags[1:], 0),
        "images in box": images_a_block[boxes.of_block],
        "images in outer box": images_a_block[outer_box],
        "text a tag in box": text_a_tag[boxes.of_block],
        "text a tag in outer box": text_a_tag[outer_box],
    }


def _of_like_blocks(outline: Outline, sizes: np.ndarray, weights: np.ndarray) -> Features:
    """Blocks on one path share their fate more often than not, even in different boxes."""
    paths = outline.paths
    path_weights = np.bincount(paths, weights)
    return {
        "share on path": (path_weights / path_weights.max())[paths],
        "density of path": (path_weights / np.bincount(paths, sizes))[paths],
        "blocks on path": scaled(np.bincount(paths))[paths],
    }


def _of_place(outline: Outline, sizes: np.ndarray, weights: np.ndarray) -> Features:
    total = weights.sum()
    weight_before = np.cumsum(weights) - weights
    weight_after = total - weight_before - weights
    # Furniture between two blocks sets them further apart than prose does.
    furniture_before = np.cumsum(np.maximum(sizes - weights, 0))
    middle = _middle(weights)
    numbers = np.arange(len(sizes))
    heading, has_heading = outline.heading or 0, outline.heading is not None
    return {
        "share before": weight_before / total,
        "weight before": scaled(np.minimum(weight_before, _HEAVIEST_BLOCK)),
        "weight after": scaled(np.minimum(np.abs(weight_after), _HEAVIEST_BLOCK)),
        "weight of page": np.full(len(sizes), scaled(total)),
        "blocks of page": np.full(len(sizes), scaled(len(sizes))),
        "furniture to middle": scaled(np.abs(furniture_before - furniture_before[middle])),
        "before heading": numbers < heading,
        "after heading": (numbers > heading) & has_heading,
        "blocks to heading": scaled(np.abs(numbers - heading)) * has_heading,
        "furniture to heading": scaled(np.abs(furniture_before - furniture_before[heading])) * has_heading,
        "share to heading": np.abs(weight_before - weight_before[heading]) / total * has_heading,
    }


def hints_of_boxes(outline: Outline, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each block and hint: whether a box around it has the hint and lies beside the article, or around it.

    A `sidebar` that holds the whole article, as a theme's outer wrapper may, says nothing against its blocks.
    """
    runs = outline.hinted_runs
    weight_before = np.concatenate([[0], np.cumsum(weights)])
    shares = (weight_before[runs.ends] - weight_before[runs.starts]) / weight_before[-1]
    cell_count = len(weight_before) * len(HINTS)
    first_cells, end_cells = runs.starts * len(HINTS) + runs.hints, runs.ends * len(HINTS) + runs.hints

    def sum_over_runs(values: np.ndarray) -> np.ndarray:
        # Each value is added where its run starts and taken away where it ends.
        changes = np.bincount(first_cells, values, cell_count) - np.bincount(end_cells, values, cell_count)
        return np.minimum(np.cumsum(changes.reshape(-1, len(HINTS))[:-1], axis=0), 1)

    return sum_over_runs((1 - shares) ** 2), sum_over_runs(shares**2)
