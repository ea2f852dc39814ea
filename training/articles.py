"""Train the scorer that finds a page's article. It takes about a minute, and needs torch.

python training/articles.py DATA [--output DIR]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from article_pages import Example, examples_of, labelled_pages
from article_sites import invented_page

from tsheg.models.articles.features import block_features
from tsheg.models.articles.listing import listing_features
from tsheg.models.articles.scorer import BLOCKS, LISTING, Scorer, logits
from tsheg.models.folder import ANY_LANGUAGE, ARTICLES, SHIPPED, ModelFolder, Provenance

SETTINGS = {"min_block_score": 0.3, "min_listing_score": 0.93}
PROVENANCE = Provenance(
    data="The markup of 372 articles and 78 listings from the development set of WCXB (Murrough Foley), whose labels "
    "were drafted by a model and reviewed by people, and of 24 pages of Chinese news sites from the tests of "
    "GeneralNewsExtractor, which are model-labelled; and 1,200 invented pages. "
    "The pages' words had been replaced, and the model sees none.",
    licence="Weights: Apache-2.0. WCXB is CC BY 4.0. No text or markup of any page is in the weights.",
    command="python training/articles.py DATA",
)
Weights = dict[str, np.ndarray]
Page = list[Example]
"""A page and its variants."""
VARIANTS, INVENTED_PAGES = 4, 1200
MEMBERS = 4
"""Each network is the mean of this many, trained from different seeds."""
BATCH, DROPOUT, WEIGHT_DECAY = 256, 0.15, 0.05
WIDTHS, STEPS = {BLOCKS: 64, LISTING: 16}, {BLOCKS: 2500, LISTING: 800}


def prepare(pages: Sequence[dict], variants: int = VARIANTS) -> list[Page]:
    return [list(examples_of(page, np.random.default_rng(number), variants)) for number, page in enumerate(pages)]


def train(pages: Sequence[Page]) -> Scorer:
    pages = [*pages, *prepare(list(map(invented_page, range(INVENTED_PAGES))), variants=0)]
    examples = [example for page in pages for example in page]
    features = [block_features(example.outline) for example in examples]
    everything = np.ones(len(examples), bool)
    blocks = _averaged([_fit_blocks(examples, features, everything, seed) for seed in range(MEMBERS)], BLOCKS)

    # The listing network learns from scores of pages that the scorer has not seen, as it will get them in use.
    halves = np.repeat(np.random.default_rng(0).integers(2, size=len(pages)), list(map(len, pages)))
    scorers = [Scorer(_fit_blocks(examples, features, halves != half, half), **SETTINGS) for half in (0, 1)]
    scores = [scorers[half].score(rows, BLOCKS) for half, rows in zip(halves, features, strict=True)]
    return Scorer(blocks | _fit_listings(examples, scores), **SETTINGS)


def _fit_listings(examples: list[Example], scores: list[np.ndarray]) -> Weights:
    scored = zip(examples, scores, strict=True)
    rows = np.vstack([listing_features(example.outline, each, example.declared) for example, each in scored])
    is_listing = np.array([example.is_listing for example in examples])
    # The features are brought to one scale for training, and the weights then take that over.
    spreads = rows.std(axis=0) + 0.05
    members = [_fit(rows / spreads, is_listing, np.ones(len(rows)), LISTING, seed) for seed in range(MEMBERS)]
    weights = _averaged(members, LISTING)
    weights[f"{LISTING}.hidden"] /= spreads[:, None]
    return weights


def _fit_blocks(examples: list[Example], features: list[np.ndarray], is_used: np.ndarray, seed: int) -> Weights:
    used = [number for number in np.flatnonzero(is_used) if not examples[number].is_listing]
    rows = np.vstack([features[number] for number in used])
    labels = np.concatenate([examples[number].labels for number in used])
    costs = np.concatenate([_costs(examples[number]) for number in used])
    return _fit(rows, labels, costs, BLOCKS, seed)


def _costs(example: Example) -> np.ndarray:
    """A wrong block costs its share of the article. Even a short one costs something: it is a line of the corpus."""
    outline, labels = example.outline, example.labels
    costs = np.minimum((outline.lengths + 30) / (outline.lengths @ labels + 300), 0.05)
    # Many true texts stop early or skip a paragraph. The scorer must not learn to do the same.
    article_by_path = np.bincount(outline.paths, labels * outline.lengths)
    on_article_path = article_by_path[outline.paths] > 0.25 * article_by_path.sum()
    is_prose = (outline.unlinked_lengths > 200) & ~outline.is_later_copy
    costs[on_article_path & is_prose & (labels < 0.5)] *= 0.1
    return costs


def _fit(rows: np.ndarray, labels: np.ndarray, costs: np.ndarray, network: str, seed: int) -> Weights:
    torch.manual_seed(seed)
    width, steps = WIDTHS[network], STEPS[network]
    inputs, targets = torch.from_numpy(rows), torch.tensor(labels, dtype=torch.float32)
    means = torch.from_numpy(costs / costs.sum()).float() @ inputs
    weights = {
        f"{network}.hidden": torch.randn(rows.shape[1], width) * 0.1,
        f"{network}.hidden_bias": torch.zeros(width),
        f"{network}.output": torch.randn(width) * 0.1,
        f"{network}.output_bias": torch.zeros(1),
    }
    optimiser = torch.optim.AdamW([each.requires_grad_() for each in weights.values()], weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    # Rows are drawn as often as they matter, so no time goes on the menus' thousands of links.
    for batch in torch.multinomial(torch.from_numpy(costs), steps * BATCH, replacement=True).view(steps, -1):
        centred = torch.nn.functional.dropout(inputs[batch] - means, DROPOUT)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits(centred, weights, network), targets[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    fitted = {name: each.detach().numpy() for name, each in weights.items()}
    # The bias takes over the centring.
    fitted[f"{network}.hidden_bias"] -= means.numpy() @ fitted[f"{network}.hidden"]
    return fitted


def _averaged(members: list[Weights], network: str) -> Weights:
    """One wider network, whose logit is the mean of the members'."""
    joined = {name: np.concatenate([member[name] for member in members], axis=-1) for name in members[0]}
    joined[f"{network}.output"] /= len(members)
    joined[f"{network}.output_bias"] = joined[f"{network}.output_bias"].mean(keepdims=True)
    return joined


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=SHIPPED / f"{ARTICLES}-{ANY_LANGUAGE}")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    scorer = train(prepare(labelled_pages(arguments.data)))
    ModelFolder(ARTICLES, ANY_LANGUAGE, SETTINGS, dict(scorer.weights), PROVENANCE).save(arguments.output)
