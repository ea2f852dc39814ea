"""Paragraphs that many different documents share. Counted after deduplication, so a popular story is not one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.settings import BoilerplateSettings, FilterSettings
from tsheg.text.arrays import running_total
from tsheg.text.tokens import stable_hash
from tsheg.transforms.exchange import Exchange, Inbox, Letter, by_key, letters
from tsheg.transforms.parts import Part, Stage
from tsheg.transforms.verdicts import (
    BOILERPLATE,
    NO_ORIGINAL,
    VERDICTS,
    FollowOriginals,
    RejectEqual,
    survivors,
    with_verdicts,
)

NO_BOILERPLATE = pa.schema({"key": pa.uint64(), "documents": pa.int64()}).empty_table()
# Shared text of more words than this, ahead of a document's own, is taken for a story.
_LONGEST_HEADER = 120


@dataclass(eq=False, repr=False)
class FindBoilerplate(Stage):
    """Also rejects a document that is too short without it, or equal to another without it."""

    settings: BoilerplateSettings = field(default_factory=BoilerplateSettings)
    filters: FilterSettings = field(default_factory=FilterSettings)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        min_length, keep_common = self.filters.min_length, partial(_keep_common, self.settings.min_documents)
        # The second count leaves out copies of one text with different bylines or additions, which would all lose it.
        for label in ("Count", "Recount"):
            parts |= label >> Exchange(partial(_send_counts, min_length), _take_boilerplate, [keep_common])
        return parts | beam.Map(_reject_emptied, min_length) | RejectEqual(_remainders) | FollowOriginals()


@dataclass(frozen=True)
class _Survivors:
    """A part's documents that nothing has rejected so far, and their paragraphs in order."""

    keys: pa.Table
    paragraphs: pa.Table
    is_own: np.ndarray
    """Whether each paragraph is not known as boilerplate."""

    @classmethod
    def of(cls, part: Part) -> "_Survivors":
        keys, paragraphs = survivors(part, ["key", "rank"]), part.read("paragraphs")
        paragraphs = paragraphs.filter(np.isin(paragraphs["row"].to_numpy(), keys["row"].to_numpy()))
        common = part.held.get("boilerplate", NO_BOILERPLATE)["key"].to_numpy()
        return cls(keys, paragraphs, ~np.isin(paragraphs["key"].to_numpy(), common))

    @cached_property
    def documents(self) -> np.ndarray:
        """For each paragraph, the index of its document in `keys`."""
        return np.searchsorted(self.keys["row"].to_numpy(), self.paragraphs["row"].to_numpy())

    def length_of(self, chosen: np.ndarray) -> np.ndarray:
        """For each document, the length of its `chosen` paragraphs."""
        lengths = self.paragraphs["length"].to_numpy() * chosen
        return np.bincount(self.documents, lengths, len(self.keys)).astype(np.int64)

    def are_reprints(self) -> np.ndarray:
        """A shared story with a site's additions comes mostly before them; a shared footer comes after the story."""
        own = self.length_of(self.is_own)
        own_so_far = running_total(self.paragraphs["length"].to_numpy() * self.is_own)[:-1]
        is_early = 2 * (own_so_far - running_total(own)[self.documents]) < own[self.documents]
        return self.length_of(is_early & ~self.is_own) > np.maximum(own, _LONGEST_HEADER)


def _send_counts(min_length: int, part: Part) -> Iterator[Letter]:
    alive = _Survivors.of(part)
    is_copy = (alive.length_of(alive.is_own) < min_length) | alive.are_reprints()
    # A copy is not counted, but its paragraphs are still sent: its part must learn which are boilerplate.
    counted = pa.table(
        {"key": alive.paragraphs["key"], "row": pa.array(alive.documents, mask=is_copy[alive.documents])}
    )
    grouped = (
        counted.filter(alive.paragraphs["may_be_boilerplate"])
        .group_by("key", use_threads=False)
        .aggregate([("row", "count_distinct")])
    )
    counts = pa.table({"key": grouped["key"], "documents": grouped["row_count_distinct"]})
    counts = counts.append_column("part", pa.array(np.full(len(counts), part.number)))
    return by_key("counts", counts, counts["key"].to_numpy(), part.partitions)


def _keep_common(min_documents: int, inbox: Inbox) -> Iterator[Letter]:
    counts = inbox["counts"]
    _, groups = np.unique(counts["key"].to_numpy(), return_inverse=True)
    totals = np.bincount(groups, counts["documents"].to_numpy()).astype(np.int64)[groups]
    common = pa.table({"key": counts["key"], "documents": totals}).filter(totals >= min_documents)
    return letters("boilerplate", common, counts["part"].to_numpy()[totals >= min_documents])


def _take_boilerplate(part: Part, inbox: Inbox) -> Part:
    return part.holding(boilerplate=inbox.get("boilerplate", NO_BOILERPLATE).sort_by("key"))


def _reject_emptied(part: Part, min_length: int) -> Part:
    verdict = {"reason": BOILERPLATE, "original": NO_ORIGINAL, "original_key": 0, "similarity": 0}
    alive = _Survivors.of(part)
    addresses = alive.keys["address"].to_numpy()[alive.length_of(alive.is_own) < min_length]
    emptied = [verdict | {"address": address} for address in addresses.tolist()]
    return with_verdicts(part, pa.Table.from_pylist(emptied, VERDICTS))


def _remainders(part: Part) -> pa.Table:
    """One story under two sites' long footers is no near-duplicate, but the same once the footers are gone."""
    alive = _Survivors.of(part)
    keys, remaining = alive.keys, alive.paragraphs.filter(alive.is_own)
    starts = np.searchsorted(remaining["row"].to_numpy(), keys["row"].to_numpy())
    contents = [stable_hash(hashes.tobytes()) for hashes in np.split(remaining["key"].to_numpy(), starts)[1:]]
    return keys.append_column("content", pa.array(contents, pa.uint64()))
