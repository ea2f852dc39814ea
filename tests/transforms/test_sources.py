import json

import apache_beam as beam
import pytest
from support import story, write_texts

from tsheg.transforms import CleanDocuments, Deduplicate, LoadTables, ReadRecords, SelectDocuments


@pytest.mark.parametrize(("first", "second"), [(range(5), range(5, 12)), (range(5), range(2, 60))])
def test_two_sources_can_be_flattened(tmp_path, small_parts, first, second):
    with beam.Pipeline("FnApiRunner") as pipeline:
        sources = []
        for name, seeds in {"a": first, "b": second}.items():
            shard = write_texts(tmp_path / f"{name}.jsonl", map(story, seeds))
            sources.append(pipeline | name >> ReadRecords([str(shard)], str(tmp_path / "work")))
        documents = sources | beam.Flatten() | CleanDocuments() | Deduplicate() | SelectDocuments()
        texts = documents | LoadTables("documents") | beam.FlatMap(lambda table: table["text"].to_pylist())
        texts | beam.combiners.ToList() | beam.Map(lambda found: (tmp_path / "found").write_text(json.dumps(found)))
    assert sorted(json.loads((tmp_path / "found").read_text())) == sorted(map(story, {*first, *second}))
