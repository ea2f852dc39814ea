"""What corpus-wide stages decide about a part's documents, held as keys until the documents are written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.transforms.exchange import Exchange, Inbox, Letter, by_key, letters
from tsheg.transforms.parts import Part, Stage, parts_of

REASONS = ("duplicate", "near_duplicate", "boilerplate")
DUPLICATE, NEAR_DUPLICATE, BOILERPLATE = range(3)
NO_ORIGINAL = -1
VERDICTS = pa.schema(
    {
        "address": pa.int64(),
        "reason": pa.int8(),
        "original": pa.int64(),
        "original_key": pa.uint64(),
        "similarity": pa.float32(),
    }
)


def verdicts_of(part: Part) -> pa.Table:
    return part.held.get("verdicts", VERDICTS.empty_table())


def with_verdicts(part: Part, new: pa.Table | None) -> Part:
    """A new verdict replaces an earlier one on the same document."""
    if new is None:
        return part
    old = verdicts_of(part)
    kept = old.filter(~np.isin(old["address"].to_numpy(), new["address"].to_numpy()))
    return part.holding(verdicts=pa.concat_tables([kept, new]).sort_by("address"))


def survivors(part: Part, columns: list[str]) -> pa.Table:
    """The keys of the documents that nothing has rejected so far, with their `address`."""
    keys = part.read("keys", ["row", *columns])
    keys = keys.append_column("address", pa.array(part.addresses(keys["row"].to_numpy())))
    return keys.filter(~np.isin(keys["address"].to_numpy(), verdicts_of(part)["address"].to_numpy()))


def _to_owners(verdicts: pa.Table) -> Iterator[Letter]:
    return letters("verdicts", verdicts, parts_of(verdicts["address"].to_numpy()))


def _take_verdicts(part: Part, inbox: Inbox) -> Part:
    return with_verdicts(part, inbox.get("verdicts"))


@dataclass(eq=False, repr=False)
class RejectEqual(Stage):
    """Of documents with one `content`, keep the best. `describe` gives `address`, `content`, `key` and `rank`."""

    describe: Callable[[Part], pa.Table]

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | Exchange(partial(_send_contents, self.describe), _take_verdicts, [_choose_among_equals])


def _send_contents(describe: Callable[[Part], pa.Table], part: Part) -> Iterator[Letter]:
    table = describe(part).select(["address", "content", "key", "rank"])
    return by_key("contents", table, table["content"].to_numpy(), part.partitions)


def _choose_among_equals(inbox: Inbox) -> Iterator[Letter]:
    table = inbox["contents"].sort_by([("content", "ascending"), ("rank", "descending"), ("address", "ascending")])
    _, firsts, groups = np.unique(table["content"].to_numpy(), return_index=True, return_inverse=True)
    copies = np.flatnonzero(firsts[groups] != np.arange(len(table)))
    originals = table.take(firsts[groups[copies]])
    columns = [
        table["address"].take(copies),
        np.full(len(copies), DUPLICATE),
        originals["address"],
        originals["key"],
        np.ones(len(copies)),
    ]
    return _to_owners(pa.table(columns, schema=VERDICTS))


class FollowOriginals(beam.PTransform):
    """A copy whose original has been rejected since takes over that verdict, so that it names a kept document."""

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | Exchange(_send_by_original, _take_verdicts, [_redirect])


def _send_by_original(part: Part) -> Iterator[Letter]:
    verdicts = verdicts_of(part)
    copies = verdicts.filter(verdicts["original"].to_numpy() != NO_ORIGINAL)
    yield from letters("copies", copies, parts_of(copies["original"].to_numpy()))
    yield part.number, "rejected", verdicts


def _redirect(inbox: Inbox) -> Iterator[Letter]:
    copies, rejected = inbox.get("copies", VERDICTS.empty_table()), inbox["rejected"]
    copies = copies.filter(np.isin(copies["original"].to_numpy(), rejected["address"].to_numpy()))
    theirs = rejected.take(np.searchsorted(rejected["address"].to_numpy(), copies["original"].to_numpy()))
    columns = [
        copies["address"],
        np.maximum(copies["reason"].to_numpy(), theirs["reason"].to_numpy()),
        theirs["original"],
        theirs["original_key"],
        np.minimum(copies["similarity"].to_numpy(), theirs["similarity"].to_numpy()),
    ]
    return _to_owners(pa.table(columns, schema=VERDICTS))
