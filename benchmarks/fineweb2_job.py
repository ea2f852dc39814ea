"""datatrove with trafilatura, botok and the steps and thresholds that FineWeb-2 uses for Tibetan (bod_Tibt)."""

import tempfile
from collections import Counter
from functools import cache

import pycld2
from datatrove.data import Document
from datatrove.pipeline import dedup, filters, formatters
from datatrove.pipeline.extractors import Trafilatura
from datatrove.utils.hashing import HashConfig
from datatrove.utils.word_tokenizers import load_word_tokenizer
from peers import botok_tokenizer

LANGUAGE = "bod_Tibt"
LEAST_LANGUAGE_SCORE = 0.682
STOP_WORDS = 10


def _is_tibetan(document: Document) -> bool:
    """CLD2 stands in for GlotLID, whose model would have to be downloaded."""
    printable = "".join(filter(str.isprintable, document.text))
    _, code, percent, _ = pycld2.detect(printable, isPlainText=True)[2][0]
    return code == "bo" and percent / 100 >= LEAST_LANGUAGE_SCORE


def _without_near_duplicates(documents: list[Document]) -> list[Document]:
    # Its default hash fails with xxhash 4.
    config = dedup.MinhashConfig(5, 14, 8, hash_config=HashConfig(hash_fc="sha1"))
    with tempfile.TemporaryDirectory() as folder:
        dedup.MinhashDedupSignature(f"{folder}/signatures", config, language=LANGUAGE).run(documents)
        buckets = dedup.MinhashDedupBuckets(f"{folder}/signatures", f"{folder}/buckets", config=config)
        for bucket in range(config.num_buckets):
            buckets.run(rank=bucket, world_size=config.num_buckets)
        dedup.MinhashDedupCluster(f"{folder}/buckets", f"{folder}/remove", config).run()
        return list(dedup.MinhashDedupFilter(f"{folder}/remove").run(documents))


def clean(pages: dict[str, str]) -> tuple[list[str], dict[str, int]]:
    """The texts that are left, and how many documents were left after each step."""
    tokenizer = load_word_tokenizer(LANGUAGE)
    tokenizer._wt = botok_tokenizer()
    # Each filter would cut the same text into words again.
    tokenizer.word_tokenize = cache(tokenizer.word_tokenize)

    documents = [Document(page, url) for url, page in pages.items()]
    # No page is to be lost to a busy machine.
    documents = list(Trafilatura(favour_precision=True, timeout=60).run(documents))
    left = {"extraction": len(documents)}
    documents = list(filter(_is_tibetan, documents))
    left["language"] = len(documents)
    documents = _without_near_duplicates(documents)
    left["MinHash"] = len(documents)

    # FineWeb-2's stop words are a language's commonest words.
    words = Counter(word for document in documents for word in tokenizer.word_tokenize(document.text))
    steps = {
        "repetition": filters.GopherRepetitionFilter(
            dup_line_frac=0.261,
            dup_para_frac=0,
            dup_line_char_frac=0,
            dup_para_char_frac=0,
            top_n_grams=((2, 0.206), (3, 0.205), (4, 0.175)),
            dup_n_grams=((5, 0.174), (6, 0.153), (7, 0.14), (8, 0.129), (9, 0.115), (10, 0.102)),
            language=LANGUAGE,
        ),
        "FineWeb quality": filters.FineWebQualityFilter(
            line_punct_thr=0, short_line_thr=999, char_duplicates_ratio=0.1, new_line_ratio=0.417, language=LANGUAGE
        ),
        "Gopher quality": filters.GopherQualityFilter(
            min_avg_word_length=1,
            max_avg_word_length=23,
            max_non_alpha_words_ratio=0.824,
            stop_words=[word for word, _ in words.most_common(STOP_WORDS)],
            language=LANGUAGE,
        ),
    }
    for name, step in steps.items():
        documents = list(step.run(documents))
        left[name] = len(documents)
    tables = formatters.SymbolLinesFormatter(symbols_to_remove=["|"], replace_char="\n")
    for formatter in (formatters.FTFYFormatter(), formatters.PIIFormatter(), tables):
        documents = list(formatter.run(documents))
    return [document.text for document in documents], left
