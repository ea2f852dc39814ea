"""Reading two columns fetches two columns."""

import random

import pyarrow as pa
import pytest
from aiohttp import ClientResponseError
from pyarrow import feather

from tsheg.errors import TshegError
from tsheg.formats import storage

_RANDOM = random.Random(0)
TABLE = pa.table(
    {
        "key": [_RANDOM.randbytes(16) for _ in range(5000)],
        "length": range(5000),
        "text": [_RANDOM.randbytes(500).hex() for _ in range(5000)],
        "last": range(5000),
    }
)
PARQUET = storage.parquet_bytes(TABLE)
TWO = ["key", "length"]


def test_two_columns_cost_the_footer_and_one_request(range_server):
    assert storage.read_table(range_server.add("a.parquet", PARQUET), TWO) == TABLE.select(TWO)
    assert len(range_server.sent) == 2 and sum(range_server.sent) < len(PARQUET) / 10


def test_all_columns_cost_one_request(range_server):
    assert storage.read_table(range_server.add("a.parquet", PARQUET)) == TABLE
    assert range_server.sent == [len(PARQUET)]


@pytest.mark.parametrize("compression", ["uncompressed", "zstd"])
def test_feather_fetches_only_the_columns_named(range_server, compression):
    sink = pa.BufferOutputStream()
    feather.write_feather(TABLE, sink, compression)
    content = sink.getvalue().to_pybytes()
    with storage.open_for_ranges(range_server.add("a.feather", content)) as file:
        assert feather.read_table(file, TWO) == TABLE.select(TWO)
    assert sum(range_server.sent) < len(content) / 10


def test_a_server_without_ranges_sends_the_file_once(range_server):
    range_server.serves_ranges = False
    assert storage.read_table(range_server.add("a.parquet", PARQUET), TWO) == TABLE.select(TWO)
    assert range_server.sent == [len(PARQUET)]


def test_a_local_file_is_pyarrows_own(tmp_path):
    path = str(tmp_path / "ཀ\udcff.parquet")
    storage.write(path, PARQUET)
    with storage.open_for_ranges(path) as file:
        assert isinstance(file, pa.NativeFile)
    assert storage.read_table(path, TWO) == TABLE.select(TWO)


@pytest.mark.parametrize("columns", [None, TWO])
@pytest.mark.parametrize("content", [b"", PARQUET[:-9], bytes(999) + PARQUET[999:]], ids=["empty", "cut", "zeroed"])
def test_damage_names_the_file(tmp_path, range_server, content, columns):
    (tmp_path / "a.parquet").write_bytes(content)
    for path in (str(tmp_path / "a.parquet"), range_server.add("a.parquet", content)):
        with pytest.raises(TshegError, match=r"/a\.parquet: damaged Parquet"):
            storage.read_table(path, columns)


@pytest.mark.parametrize("columns", [None, TWO])
def test_a_missing_file_is_not_damage(tmp_path, range_server, columns):
    for path in (str(tmp_path / "gone"), range_server.add("gone", None)):
        with pytest.raises(FileNotFoundError):
            storage.read_table(path, columns)


@pytest.mark.parametrize("answers", [0, 1], ids=["at the footer", "at the columns"])
def test_a_failure_of_the_store_is_not_damage(range_server, answers):
    url, range_server.answers_left = range_server.add("a.parquet", PARQUET), answers
    with pytest.raises(ClientResponseError, match="503"):
        storage.read_table(url, TWO)


def test_a_failure_of_the_kind_that_pyarrow_raises_is_not_damage(range_server, monkeypatch):
    def refuse(*_, **__):
        raise OSError("slow down")

    url = range_server.add("a.parquet", PARQUET)
    monkeypatch.setattr(storage.locate(url)[0], "cat_file", refuse)
    with pytest.raises(OSError, match="slow down"):
        storage.read_table(url, TWO)
