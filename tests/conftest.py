import os
import runpy
import signal
from pathlib import Path

# Before any library reads them: the tests contact nothing but loopback.
os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    AWS_EC2_METADATA_DISABLED="true",
    GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false",
    NO_GCE_CHECK="true",
    OMP_NUM_THREADS="1",
)

import pytest
from hypothesis import settings
from support import DATA, build, messy_crawl

OFFLINE = Path(__file__).parent / "offline"
os.environ["PYTHONPATH"] = str(OFFLINE)
runpy.run_path(str(OFFLINE / "sitecustomize.py"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real data is not here")
    return DATA


@pytest.fixture(scope="session")
def crawl(tmp_path_factory):
    return messy_crawl(tmp_path_factory.mktemp("crawl"))


@pytest.fixture(scope="session")
def corpus(crawl, tmp_path_factory):
    """The crawl, built once by one worker."""
    output = tmp_path_factory.mktemp("built") / "corpus"
    build(crawl, output)
    return output


@pytest.fixture
def small_batches(monkeypatch):
    """Cut even a test's input into many batches and buckets."""
    monkeypatch.setattr("tsheg.transforms.shuffle._SMALLEST_BATCH", 20_000)


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and its children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
