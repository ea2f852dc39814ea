"""The recipes of the Thai splitters."""

import thai_data
from recipe import Recipe, write

from tsheg.models.boundaries.labelled import from_row

# The teacher is kept from about half of the written prose, so that what it says of that half is no memory.
_TEACHERS_PARAGRAPHS = 500
_NEWS = "ThaiGov's government news (collected by PyThaiNLP), with 35,000 model-labelled spaces"
_GENERAL = (
    "the training and dev parts of the TUD treebank and the Thai PUD treebank (both Universal Dependencies), and 4,000 "
    "sentences that a model wrote"
)
_ORCHID = "nine tenths of NECTEC's ORCHID corpus"
_NON_COMMERCIAL = "Non-commercial: ORCHID is CC BY-NC-SA, and so are these weights. The treebanks are CC BY-SA."


def taught() -> list[dict]:
    """The unlabelled news and recombined prose, with the probabilities of a teacher that has not seen ORCHID."""
    import torch
    from thai_teacher import Teacher

    torch.manual_seed(0)
    teacher = Teacher()
    labelled = thai_data.general(0, _TEACHERS_PARAGRAPHS) + thai_data.news_labels() + thai_data.paragraph_ends()[::12]
    teacher.fit([example for row in labelled for example in from_row(row)])
    texts = [paragraph for article in thai_data.news_articles() for paragraph in article]
    texts += [paragraph for seed in (2, 3, 4) for paragraph in thai_data.recombined(seed)]
    return teacher.label(texts)


def thai_boundaries(with_orchid: bool) -> Recipe:
    examples = thai_data.general(0) + thai_data.general(1) + thai_data.news_labels() + thai_data.paragraph_ends()[::3]
    examples += thai_data.polite() + taught() + 2 * with_orchid * thai_data.orchid()
    options = ["--language", "th", "--window", "16", "14", "--epochs", "4", "--threshold", "0.45"]
    return (
        ["boundaries", write("train.jsonl", examples), *options],
        f"{_NEWS}; {_GENERAL}{f'; and {_ORCHID}' * with_orchid}. The rest of the news was labelled by a fine-tuned "
        "XLM-RoBERTa (Facebook AI). No person has checked the model-made labels. Words come from PyThaiNLP's "
        "dictionary.",
        (_NON_COMMERCIAL if with_orchid else "Weights: CC BY-SA 4.0, as the treebanks are.")
        + " ThaiGov is in the public domain, and XLM-RoBERTa is MIT.",
    )


def thai_text(with_orchid: bool) -> list[str]:
    """For the gate: the text that the network learned from."""
    examples = thai_data.general(0) + thai_data.general(1) + thai_data.polite() + with_orchid * thai_data.orchid()
    texts = [example.text for row in examples for example in from_row(row)]
    texts += [paragraph for article in thai_data.news_articles() for paragraph in article]
    return texts + [paragraph for seed in (2, 3, 4) for paragraph in thai_data.recombined(seed)]


def thai_maxent() -> Recipe:
    """It learns without the news labels, which would cost it 10 points on ORCHID."""
    examples = thai_data.orchid() + 3 * thai_data.treebanks()
    return (
        ["boundaries", write("train.jsonl", examples), "--language", "th", "--method", "maxent"],
        "Nine tenths of NECTEC's ORCHID corpus, the training and dev parts of the TUD treebank, and the Thai PUD "
        "treebank (both Universal Dependencies). Words come from PyThaiNLP's dictionary, and tags from its ORCHID "
        "tagger.",
        _NON_COMMERCIAL,
    )
