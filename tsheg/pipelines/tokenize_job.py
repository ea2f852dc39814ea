"""One run of `tokenize`: what it reads, its tokenizer, and its stages in order."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import tsheg
from tsheg.errors import TshegError, UsageError
from tsheg.formats import storage
from tsheg.formats.corpus import TOKENIZE, open_manifest
from tsheg.formats.notes import Notes
from tsheg.formats.spaced import Batch
from tsheg.models.folder import WORDS
from tsheg.models.subwords.pretrained import Pretrained
from tsheg.models.subwords.tokenizer import require
from tsheg.models.words.cutters import load_cutter, word_model
from tsheg.pipelines.launchable import Launchable
from tsheg.settings import WordSettings
from tsheg.text.languages import get_language
from tsheg.transforms.checkpoints import Resumable
from tsheg.transforms.digests import digest_of, table_digest
from tsheg.transforms.metrics import timing
from tsheg.transforms.sequences import PackSequences, spaced_texts
from tsheg.transforms.shuffle import Spread
from tsheg.transforms.tables import order_of, with_order

log = logging.getLogger(__name__)

# More text than this changes the vocabulary little.
_TRAINING_BYTES, _MOST_SAMPLED_BATCHES = 32 << 20, 32
_BYTES_TO_CHECK, _WORTH_A_WARNING, _TOO_MUCH_LOST = 1 << 20, 0.001, 0.05


@dataclass(frozen=True)
class TokenizeJob(Launchable):
    language: str
    words: WordSettings
    """Those that the corpus was built with."""
    vocab_size: int
    """Unused with a tokenizer of the user's."""
    length: int
    fill: float
    lossy: bool
    """Whether to go on with a tokenizer that loses much of the text."""

    def other_paths(self) -> list[str | None]:
        return [self.words.model]

    def recipe(self, pretrained: Pretrained | None) -> dict[str, Any]:
        """With the inputs, all that decides the files: the manifest's account of the job."""
        model = word_model(get_language(self.language), self.words, "word")
        models = {WORDS: {"digest": model.digest, **vars(model.provenance)}} if model else {}
        if pretrained:
            models["tokenizer"] = {"digest": hashlib.sha256(b"".join(pretrained.files.values())).hexdigest()}
        return {
            "tsheg_version": tsheg.__version__,
            "command": self.command,
            "settings": {name: getattr(self, name) for name in ("language", "length", "fill")}
            | {"vocab_size": None if pretrained else self.vocab_size},
            "models": models,
        }

    def tokenizer_files(self, batches: Sequence[Batch], pretrained: Pretrained | None) -> dict[str, bytes]:
        """Those of the user's tokenizer, or of one that is trained here on a sample of the train split."""
        if pretrained:
            self._check(pretrained, [text for sample in _samples(batches, _BYTES_TO_CHECK) for text in sample])
            return pretrained.files
        from tsheg.models.subwords.training import count_words, train_tokenizer

        log.info("training the tokenizer")
        language, words = get_language(self.language), Counter[str]()
        cut = load_cutter(language, self.words)
        for texts in _samples(batches, _TRAINING_BYTES):
            words.update(count_words(texts, language, cut))
        return train_tokenizer(words, language, self.vocab_size, self.length)

    def _check(self, pretrained: Pretrained, texts: list[str]) -> None:
        lost = pretrained.share_lost(texts)
        loss = f"{pretrained.name} loses {lost:.1%} of the corpus's characters, by unknown tokens or its normaliser"
        if lost >= _TOO_MUCH_LOST and not self.lossy:
            raise TshegError(f"{loss}; leave out --tokenizer to train one, or pass --lossy to use it anyway")
        if lost >= _WORTH_A_WARNING:
            log.warning("warning: %s", loss)
        if self.length > pretrained.longest:
            log.warning("warning: --length is more than the tokenizer's model_max_length of %d", pretrained.longest)

    def stages(
        self, pipeline: beam.Pipeline, batches: Sequence[Batch], tokenizer: str, separator: str | None
    ) -> beam.PCollection:
        """Add the job's stages up to its staged files, and return the notes from which it is published."""
        pack = PackSequences(tokenizer, self.length, self.fill, separator, self.language, self.words)
        return (
            pipeline
            | beam.Create([(number, (number, batch)) for number, batch in enumerate(batches)], reshuffle=False)
            | Spread()
            | "Read" >> beam.MapTuple(_read)
            | Resumable(pack, self.work_folder)
            | "Write" >> beam.Map(_write, [batch.split for batch in batches], self.work_folder)
        )


def _samples(batches: Sequence[Batch], size: int) -> Iterator[list[str]]:
    """About `size` bytes of sentences, from all over the train split."""
    batches = [batch for batch in batches if batch.split == "train"] or batches
    batches = batches[:: math.ceil(len(batches) / _MOST_SAMPLED_BATCHES)]
    step = max(sum(batch.text_bytes for batch in batches) / size, 1)
    for batch in batches:
        sentences = batch.read()
        yield spaced_texts(sentences.take(np.arange(0, len(sentences), step).astype(int)))


@timing("read")
def _read(number: int, batch: Batch) -> pa.Table:
    return with_order(batch.read(), (number,))


@timing("write")
def _write(sequences: pa.Table, splits: list[str], folder: str) -> Notes:
    (number,) = order_of(sequences)
    path = f"{folder}/sequences/{digest_of(number, table_digest(sequences))}.parquet"
    if not storage.size(path):
        storage.write_table(path, sequences.replace_schema_metadata())
    return {
        "order": (number,),
        "counts": {"sequences": len(sequences), "tokens": len(pc.list_flatten(sequences["input_ids"]))},
        "tallies": {"splits": {splits[number]: len(sequences)}},
        "files": {splits[number]: path},
    }


def plan_tokenize(
    inputs: Sequence[str], output: str, vocab_size: int, length: int, fill: float, lossy: bool, overwrite: bool
) -> TokenizeJob:
    if len(inputs) != 1:
        raise UsageError("give one built CORPUS; `tsheg build` joins several")
    corpus, output = storage.absolute(inputs[0]), storage.absolute(output)
    require("tokenizers")
    built = open_manifest(corpus)["settings"]
    language, words = built["language"], WordSettings(**built["words"])
    return TokenizeJob(
        TOKENIZE, (corpus,), output, language, words, vocab_size, length, fill, lossy, overwrite=overwrite
    )
