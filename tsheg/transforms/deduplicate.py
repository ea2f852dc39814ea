"""Exact and near-duplicates across the corpus. Only keys, signatures and the shingles of likely pairs move."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.models.duplicates import BANDS, SKETCH_SIZE, copy_similarity, propose_pairs, short_shingles
from tsheg.settings import DuplicateSettings
from tsheg.text.languages import get_language
from tsheg.text.tokens import Tokens
from tsheg.transforms.exchange import Exchange, Inbox, Letter, by_key, letters
from tsheg.transforms.parts import Part, Stage, parts_of, rows_of
from tsheg.transforms.verdicts import (
    NEAR_DUPLICATE,
    VERDICTS,
    FollowOriginals,
    RejectEqual,
    survivors,
    with_verdicts,
)

# A copy is dropped only for a document that is kept, which settles one link of a chain of copies in each round.
# Documents that are still undecided after these stay.
_ROUNDS = 4
_PAIRS = pa.schema({"address": pa.int64(), "original": pa.int64(), "original_key": pa.uint64()})


@dataclass(eq=False, repr=False)
class Deduplicate(Stage):
    language: str = "bo"
    settings: DuplicateSettings = field(default_factory=DuplicateSettings)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        parts |= "Exact" >> RejectEqual(_folded_keys)
        if not self.settings.near:
            return parts
        parts |= "Propose" >> Exchange(_send_bands, _take_pairs, [_pair_within_bands])
        parts |= "Verify" >> Exchange(
            partial(_send_shingles, self.language), partial(_verify, self.language, self.settings)
        )
        for number in range(_ROUNDS):
            parts |= f"Settle{number}" >> Exchange(_send_fates, _settle)
        return parts | beam.Map(Part.holding, pairs=None, links=None) | FollowOriginals()


def _folded_keys(part: Part) -> pa.Table:
    keys = survivors(part, ["key", "rank"])
    return keys.append_column("content", keys["key"])


def _send_bands(part: Part) -> Iterator[Letter]:
    keys = survivors(part, ["key", "rank", "bands", "sketch"])
    bands = keys["bands"].combine_chunks().flatten()
    rows = keys.select(["address", "key", "rank", "sketch"]).take(np.repeat(np.arange(len(keys)), BANDS))
    return by_key("bands", rows.append_column("band", bands), bands.to_numpy(), part.partitions)


def _pair_within_bands(inbox: Inbox) -> Iterator[Letter]:
    rows = inbox["bands"].sort_by([("band", "ascending"), ("rank", "descending"), ("key", "ascending")])
    sketches = np.frombuffer(b"".join(rows["sketch"].to_pylist()), np.uint8).reshape(-1, SKETCH_SIZE)
    copies, originals = map(rows.take, propose_pairs(rows["band"].to_numpy(), sketches))
    pairs = _distinct(pa.table([copies["address"], originals["address"], originals["key"]], schema=_PAIRS))
    return letters("pairs", pairs, parts_of(pairs["original"].to_numpy()))


def _distinct(table: pa.Table) -> pa.Table:
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _take_pairs(part: Part, inbox: Inbox) -> Part:
    return part.holding(pairs=_distinct(inbox.get("pairs", _PAIRS.empty_table())))


def _shingles(part: Part, addresses: np.ndarray, code: str) -> dict[int, np.ndarray]:
    language, addresses = get_language(code), np.unique(addresses)
    texts = part.read("records", ["text"])["text"].take(rows_of(addresses)).to_pylist()
    shingles = (short_shingles(words, language.shingle_size) for words in Tokens.of(texts, language).words_by_text())
    return dict(zip(addresses.tolist(), shingles, strict=True))


def _send_shingles(language: str, part: Part) -> Iterator[Letter]:
    """An original's shingles go once to each part that may hold copies of it."""
    pairs = part.held["pairs"]
    if not len(pairs):
        return
    shingles = _shingles(part, pairs["original"].to_numpy(), language)
    for address, topic, rows in letters("pairs", pairs, parts_of(pairs["address"].to_numpy())):
        originals = np.unique(rows["original"].to_numpy())
        lists = pa.array([shingles[original] for original in originals.tolist()], pa.list_(pa.uint32()))
        yield address, topic, rows
        yield address, "shingles", pa.table({"original": originals, "shingles": lists})


def _verify(language: str, settings: DuplicateSettings, part: Part, inbox: Inbox) -> Part:
    """Hold the pairs that are true copies as `links`: verdicts that wait on their original's fate."""
    links = []
    if pairs := inbox.get("pairs"):
        own = _shingles(part, pairs["address"].to_numpy(), language)
        theirs = dict(zip(inbox["shingles"]["original"].to_pylist(), inbox["shingles"]["shingles"], strict=True))
        size = get_language(language).shingle_size
        for pair in pairs.to_pylist():
            similarity = copy_similarity(
                own[pair["address"]], theirs[pair["original"]].values.to_numpy(), size, settings
            )
            if similarity is not None:
                links.append(pair | {"reason": NEAR_DUPLICATE, "similarity": similarity})
    return part.holding(links=pa.Table.from_pylist(links, VERDICTS))


def _send_fates(part: Part) -> Iterator[Letter]:
    """Tell the holders of possible copies which originals are settled, and whether they are kept."""
    pairs = part.held["pairs"]
    pairs = pairs.filter(~np.isin(pairs["original"].to_numpy(), part.held["links"]["address"].to_numpy()))
    if len(pairs):
        is_kept = np.isin(pairs["original"].to_numpy(), survivors(part, [])["address"].to_numpy())
        fates = pa.table({"original": pairs["original"], "is_kept": is_kept})
        yield from letters("fates", fates, parts_of(pairs["address"].to_numpy()))


def _settle(part: Part, inbox: Inbox) -> Part:
    if "fates" not in inbox:
        return part
    is_kept = dict(zip(inbox["fates"]["original"].to_pylist(), inbox["fates"]["is_kept"].to_pylist(), strict=True))
    closest_first = part.held["links"].sort_by([("similarity", "descending"), ("original_key", "ascending")])
    by_copy = defaultdict(list)
    for link in closest_first.to_pylist():
        by_copy[link["address"]].append(link)
    verdicts, waiting = [], []
    for links in by_copy.values():
        if kept := [link for link in links if is_kept.get(link["original"])]:
            verdicts.append(kept[0])
        else:
            waiting += [link for link in links if link["original"] not in is_kept]
    part = with_verdicts(part, pa.Table.from_pylist(verdicts, VERDICTS))
    return part.holding(links=pa.Table.from_pylist(waiting, VERDICTS))
