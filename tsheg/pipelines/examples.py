"""The best expressions, each in a sentence, for the report."""

from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsSingleton

from tsheg.formats.notes import SHOWN_EXPRESSIONS, Notes, expression_sample
from tsheg.transforms.checkpoints import Checkpoint, CorpusStage
from tsheg.transforms.expressions import checkpoint_words, with_text
from tsheg.transforms.metrics import timing


@dataclass(eq=False, repr=False)
class QuoteExpressions(CorpusStage):
    """From the tables that `MineExpressions` took to notes. It finds that stage's checkpoints written already."""

    expressions: beam.PCollection
    folder: str | None = None

    def expand(self, words: beam.PCollection) -> beam.PCollection:
        best = self.expressions | "Best" >> beam.Map(lambda table: table.slice(0, SHOWN_EXPRESSIONS).to_pylist())
        return checkpoint_words(self, words) | "Quote" >> beam.Map(_quote, AsSingleton(best))


@timing("write")
def _quote(checkpoint: Checkpoint, best: list[dict]) -> Notes:
    """Each batch quotes the expressions whose first example it holds."""
    wanted = pa.array({expression["examples"][0]["doc_id"] for expression in best}, pa.string())
    is_wanted = pc.is_in(checkpoint.read(["doc_id"])["doc_id"], wanted)
    if not pc.any(is_wanted).as_py():
        return {}
    sentences = with_text(checkpoint.read().filter(is_wanted)).select(["doc_id", "index", "text"]).to_pylist()
    texts = {(sentence["doc_id"], sentence["index"]): sentence["text"] for sentence in sentences}
    samples = []
    for place, expression in enumerate(best):
        example = expression["examples"][0]
        if sentence := texts.get((example["doc_id"], example["index"])):
            samples.append([place, expression_sample(expression, sentence)])
    return {"samples": {"mwes": samples}}
