"""One row of interfaces.py in a process of its own, so that no cache is warm: timed_calls.py TOOL LANGUAGE FILE

The file has JSON lists of texts: `first`, which is not timed, `small`, for a call each, and `large`. Only names that
the manual shows are used, so this can time another version too.
"""

import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

One, Many = Callable[[str], object], Callable[[list[str]], object]
TEXTS_A_CALL = 250


def each(function: One) -> tuple[One, Many]:
    return function, lambda texts: list(map(function, texts))


def function_of_tsheg(name: str, language: str) -> tuple[One, Many]:
    import tsheg

    options = {"language": language} if name in ("split", "spans", "normalise") else {}
    one, many = each(partial(getattr(tsheg, name), **options))
    return one, partial(getattr(tsheg, f"{name}_batch"), **options) if name in ("split", "words") else many


def peer(name: str) -> tuple[One, Many]:
    warnings.simplefilter("ignore")
    if name == "blingfire":
        from blingfire import text_to_sentences

        return each(lambda text: text_to_sentences(text).split("\n"))
    if name == "bo_sent_tokenizer":
        from bo_sent_tokenizer import segment

        return each(lambda text: segment(text, keep_non_bo_and_symbols=True).split("\n"))
    if name == "crfcut":
        from tsheg.text.thai import import_pythainlp

        import_pythainlp()
        from pythainlp import sent_tokenize

        return each(partial(sent_tokenize, engine="crfcut"))
    if name == "resiliparse":
        from resiliparse.extract.html2text import extract_plain_text

        return each(partial(extract_plain_text, main_content=True))
    if name == "botok's normaliser":
        from botok import normalize_unicode

        return each(normalize_unicode)
    if name == "tokenizers":
        return each(len)[0], train_and_encode
    from peers import botok_tokenizer

    return each(botok_tokenizer().tokenize)


def train_and_encode(texts: list[str]) -> object:
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(texts, 16_000, show_progress=False)
    return tokenizer.encode_batch(texts)


def stages(names: str) -> Callable[[list[str]], None]:
    """A pipeline of those stages, on Beam's in-process runner. Each text serves as a document or as a sentence."""
    import apache_beam as beam
    import pyarrow as pa
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from pyarrow import feather

    from tsheg import transforms

    def run(texts: list[str]) -> None:
        table = pa.table({"doc_id": list(map(str, range(len(texts)))), "index": [0] * len(texts), "text": texts})
        with tempfile.TemporaryDirectory() as folder, beam.Pipeline(FnApiRunner()) as pipeline:
            path = f"{folder}/texts.arrow"
            feather.write_feather(table, path, "uncompressed", chunksize=len(texts) // 8 + 1)
            elements = pipeline | beam.Create([path]) | beam.FlatMap(lambda path: feather.read_table(path).to_batches())
            for stage in (getattr(transforms, name) for name in names.split("+")):
                elements |= stage(folder=folder) if "folder" in stage.__dataclass_fields__ else stage()

    return run


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main(tool: str, language: str, path: str) -> None:
    first, small, large = map(json.loads(Path(path).read_text()).get, ("first", "small", "large"))
    kind, _, name = tool.partition(":")
    if kind == "stages":
        run = stages(name)
        run(first)
        times = seconds(run, small), seconds(run, large)
    else:
        one, many = function_of_tsheg(name, language) if kind == "tsheg" else peer(name)
        many(first)
        size = len(large) if name == "tokenizers" else TEXTS_A_CALL
        batches = (large[start : start + size] for start in range(0, len(large), size))
        times = sum(seconds(one, text) for text in small) / len(small), sum(seconds(many, batch) for batch in batches)
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
