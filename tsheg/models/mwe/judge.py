"""Which candidates are expressions: by a learned score, or by the paper's three filters."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.formats.corpus import DISCARDED_BY, EXPRESSIONS, SCHEMAS
from tsheg.models.folder import ModelFolder
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.listed import LISTED_SCORE, listed_forms, matching_form
from tsheg.models.mwe.stream import CLASS_MASK, FUSED_MARK, spell
from tsheg.models.mwe.tables import HashTable
from tsheg.settings import ExpressionSettings
from tsheg.text.hashes import combine_hashes
from tsheg.text.language import Language, WordClass

THRESHOLD = 0.5
_CONTEXT = [f"{side}_{statistic}" for statistic in ("variety", "entropy") for side in ("left", "right", "pair")]


def learned_score(weights: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    """The mean of a few one-layer networks."""
    standard = (features - weights["mean"]) / weights["scale"]
    hidden = np.maximum(standard @ weights["hidden"] + weights["hidden_bias"], 0)
    logits = (hidden @ weights["output"] + weights["output_bias"]).mean(axis=0)[:, 0]
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _untrained_score(candidates: Candidates) -> np.ndarray:
    """For a language without labels: words that hold together, between free contexts, with content at both ends."""
    frequency = candidates.column("frequency")
    cohesion = candidates.association["mean"].clip(0, 1)
    freedom = 1 - np.maximum(candidates.column("left_commonest"), candidates.column("right_commonest")) / frequency
    is_content = (candidates.words & CLASS_MASK) == WordClass.CONTENT
    support = candidates.column("documents") / (candidates.column("documents") + 1)
    return np.sqrt(cohesion * freedom * support) * is_content[candidates.firsts] * is_content[candidates.lasts]


def _is_listed(texts: list[str], phrases: tuple[str, ...], language: Language) -> np.ndarray:
    listed = listed_forms(phrases, language)
    return (
        np.array([matching_form(text, language) in listed for text in texts], bool)
        if listed
        else np.zeros(len(texts), bool)
    )


class Judge:
    def __init__(self, model: ModelFolder | None, settings: ExpressionSettings) -> None:
        self._weights, self._settings = model.weights if model else {}, settings
        self._threshold = THRESHOLD if settings.min_score is None else settings.min_score
        self.inside_word = HashTable.stored_in(self._weights, "inside_word", (3,))
        self._coupling = HashTable.stored_in(self._weights, "coupling", ())

    def judge(self, candidates: Candidates) -> pa.Table:
        """A row of mwes/ for each candidate, with the first `filter` that it failed, or null.

        Those that fail may be left out, unless `keep_discarded` is set.
        """
        if not len(candidates):
            return SCHEMAS["mwes_discarded"].empty_table()
        settings = self._settings
        couplings = candidates.couplings
        if settings.paper.coupling_table == "model":
            couplings = self._coupling.get(combine_hashes(*candidates.pairs), couplings)
        coupling = candidates.over_pairs(couplings)
        first_syllable, last_syllable = candidates.edge_syllables(self.inside_word)
        statistics = {name: candidates.column(name) for name in ("frequency", "documents", *_CONTEXT)} | {
            "coupling": coupling["least"],
            "association": candidates.association["least"],
            "initial_probability": first_syllable[:, 0],
            "final_probability": last_syllable[:, 1],
        }
        failures = {
            "substring": candidates.column("is_piece"),
            "documents": statistics["documents"] < settings.min_documents,
        }
        if settings.method == "learned":
            if self._weights:
                score = learned_score(self._weights, candidates.features((first_syllable, last_syllable))).round(6)
            else:
                score = _untrained_score(candidates).round(6)
            # Text that starts with half a syllable cannot be written down, whatever its score.
            failures["fused_start"] = np.take(
                *candidates.of_edge_words(lambda name: name[0] == FUSED_MARK, candidates.firsts)
            )
            failures["score"] = score < self._threshold
        else:
            score = np.minimum(statistics["left_variety"], statistics["right_variety"])
            failures |= self._paper_failures(statistics, coupling)

        if not settings.keep_discarded and not settings.always_keep:
            # Most fail, and spelling them out would take longer than judging them.
            passes = ~np.any(list(failures.values()), axis=0)
            candidates, score = candidates.select(passes), score[passes]
            statistics, failures = ({name: each[name][passes] for name in each} for each in (statistics, failures))
        return self._rows(candidates, statistics, score, failures)

    def _rows(
        self,
        candidates: Candidates,
        statistics: dict[str, np.ndarray],
        score: np.ndarray,
        failures: dict[str, np.ndarray],
    ) -> pa.Table:
        settings = self._settings
        texts = [spell(names, candidates.language) for names in candidates.names]
        is_kept, is_dropped = (
            _is_listed(texts, phrases, candidates.language) for phrases in (settings.always_keep, settings.always_drop)
        )
        failures = {"always_drop": is_dropped} | {name: failed & ~is_kept for name, failed in failures.items()}
        if settings.method == "learned":
            score[is_kept] = LISTED_SCORE

        examples = zip(
            *(candidates.counted[f"example_{name}"].to_pylist() for name in ("documents", "sentences")), strict=True
        )
        columns = statistics | {
            "text": texts,
            "words": [[name.removeprefix(FUSED_MARK) for name in names] for names in candidates.names],
            "score": score.astype(float),
            "examples": [list(zip(*row, strict=True)) for row in examples],
        }
        filters = np.select(list(failures.values()), list(failures), "")
        return pa.table(columns, EXPRESSIONS).append_column(
            DISCARDED_BY, pa.array(filters, pa.string(), mask=filters == "")
        )

    def _paper_failures(
        self, statistics: dict[str, np.ndarray], coupling: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        paper = self._settings.paper
        context = (
            (np.minimum(statistics["left_variety"], statistics["right_variety"]) < paper.min_variety)
            | (statistics["pair_variety"] < paper.min_pair_variety)
            | (np.minimum(statistics["left_entropy"], statistics["right_entropy"]) < paper.min_entropy)
        )
        # A pair coupled above the upper threshold is one unit, so its outer syllable is a sound edge.
        unit_at = {edge: (coupling[edge] > paper.max_coupling) & paper.coupling for edge in ("first", "last")}
        inside_word = ((statistics["initial_probability"] < paper.min_initial) & ~unit_at["first"]) | (
            (statistics["final_probability"] < paper.min_final) & ~unit_at["last"]
        )
        return {
            "context": context & paper.context,
            "coupling": (coupling["least"] < paper.min_coupling) & paper.coupling,
            "inside_word": inside_word & paper.inside_word,
        }


def rank(expressions: pa.Table, settings: ExpressionSettings) -> pa.Table:
    """Best first."""
    frequency = expressions["frequency"].to_numpy()
    variety = np.minimum(expressions["left_variety"].to_numpy(), expressions["right_variety"].to_numpy())
    measures = {"score": expressions["score"].to_numpy(), "frequency": frequency, "variety": variety}
    by_text = pa.table({"text": expressions["text"], "frequency": frequency, "measure": measures[settings.rank_by]})
    order = [("measure", "descending"), ("frequency", "descending"), ("text", "ascending")]
    return expressions.take(pc.sort_indices(by_text, order))


def one_for_each_text(expressions: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The commonest way in which each text was cut into words, and the other ways as discarded rows."""
    words = pc.binary_join(expressions["words"], " ")
    keys = expressions.select(["text", "frequency", "score"]).append_column("words", words)
    order = [("text", "ascending"), ("frequency", "descending"), ("score", "descending"), ("words", "ascending")]
    expressions = expressions.take(pc.sort_indices(keys, order))
    texts = expressions["text"].to_numpy()
    is_first = np.append(True, texts[1:] != texts[:-1])[: len(texts)]
    others = expressions.filter(~is_first)
    return expressions.filter(is_first), others.append_column(DISCARDED_BY, pa.repeat("segmentation", len(others)))
