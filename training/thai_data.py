"""The Thai splitter's labelled and unlabelled text, as rows that `tsheg train boundaries` reads."""

import random
import re

from recipe import DATA
from sources import is_held_out, labelled_ends, rows, texts, written
from variants import short_paragraphs

_SHORTEST_PROSE = 150
_QUESTION = re.compile("(ไหม|หรือไม่|หรือเปล่า|อะไร|อย่างไร|ทำไม|ที่ไหน|เมื่อไร|ใคร|หรือยัง) $")


def _as_rows(paragraphs: list[list[str]]) -> list[dict]:
    return [{"sentences": paragraph} for paragraph in paragraphs if paragraph]


def orchid() -> list[dict]:
    documents = [row for number, row in enumerate(rows(DATA, "sentences/th/orchid")) if number % 10 != 9]
    return _as_rows([paragraph for row in documents for paragraph in row["paragraphs"]])


def treebanks() -> list[dict]:
    return [row for row in rows(DATA, "sentences/th/ud_tud") if row["split"] != "test"] + rows(
        DATA, "sentences/th/ud_pud"
    )


def general(seed: int, written_paragraphs: int | None = None) -> list[dict]:
    """The treebanks and the model-written prose. Each seed gives the treebanks' sentences new neighbours."""
    chance = random.Random(seed)
    sentences = [each.strip() + " " for row in treebanks() for paragraph in row["paragraphs"] for each in paragraph]
    paragraphs = [
        *short_paragraphs(chance.sample(sentences, len(sentences)), chance),
        *written("boundaries-th-written.txt")[:written_paragraphs],
    ]
    return _as_rows([[_with_final_mark(sentence, chance) for sentence in paragraph] for paragraph in paragraphs])


def _with_final_mark(sentence: str, chance: random.Random) -> str:
    """Web text has ? and ! at the ends of sentences, and these sets have almost none."""
    if chance.random() < (0.5 if _QUESTION.search(sentence) else 0.03) and sentence[-2] not in '?!"”)':
        return sentence.rstrip() + chance.choice(["?", "?", "!", " ?"]) + " "
    return sentence


def polite() -> list[dict]:
    """A part of the general set with the particles that end a spoken sentence, which written prose lacks."""
    chance = random.Random(0)
    particles = ["ครับ", "ครับ", "ค่ะ", "ค่ะ", "นะ", "นะครับ", "นะคะ", "จ้ะ", "", ""]
    paragraphs = [row["sentences"] for row in general(5)[::4]]
    return _as_rows(
        [[each.rstrip() + chance.choice(particles) + " " for each in paragraph] for paragraph in paragraphs]
    )


def news_labels() -> list[dict]:
    """Only the paragraphs that have labels, each as a row."""
    examples = []
    for row in labelled_ends(DATA, "boundaries-th-news.tsv"):
        for paragraph in re.finditer(".+", row["text"]):
            start, end = paragraph.span()
            labels = {name: [at - start for at in row[name] if start < at < end] for name in ("ends", "not_ends")}
            if labels["not_ends"]:
                examples.append({"text": paragraph[0], **labels})
    return examples


def news_articles() -> list[list[str]]:
    """Each article's paragraphs of prose, without repeats and without the held-out articles."""
    seen: set[str] = set()
    articles = []
    for key, text in texts(DATA).items():
        if key[0] == "thaigov" and not is_held_out(*key):
            # The first line is the page's title.
            lines = dict.fromkeys(line.strip() for line in text.split("\n")[1:])
            articles.append([line for line in lines if len(line) >= _SHORTEST_PROSE and line not in seen])
            seen.update(lines)
    return articles


def paragraph_ends() -> list[dict]:
    """Free labels: two paragraphs joined by a space, which is known to end a sentence."""
    return [
        {"text": f"{first} {second}", "ends": [len(first) + 1], "not_ends": []}
        for article in news_articles()
        for first, second in zip(article[::2], article[1::2], strict=False)
    ]


def recombined(seed: int) -> list[str]:
    """New paragraphs for a teacher to label: each sentence starts as one of the general set and ends as another."""
    chance = random.Random(seed)
    phrases = [sentence.split() for row in general(seed) for sentence in row["sentences"]]
    sentences = [
        " ".join(start[: chance.randint(1, len(start))] + end[chance.randint(1, len(end)) :]) + " "
        for start, end in zip(phrases, chance.sample(phrases, len(phrases)), strict=True)
    ]
    return list(map("".join, short_paragraphs(sentences, chance)))
