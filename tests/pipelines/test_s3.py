import json
import os
import threading

import pytest
import s3fs
from moto.server import DomainDispatcherApplication, create_backend_app
from support import NO_MWES, SAMPLE, all_rows, build, story, tsheg
from werkzeug.serving import make_server

SECRET = "not-a-real-secret"


@pytest.fixture
def store():
    """An S3 server on loopback that fails the first read of one input and the first write of a sentences file."""
    backend = DomainDispatcherApplication(create_backend_app)
    faults = {("GET", "/0007.txt"), ("PUT", ".sentences.parquet")}

    def flaky(request, respond):
        for method, suffix in list(faults):
            if request["REQUEST_METHOD"] == method and request["PATH_INFO"].endswith(suffix):
                faults.discard((method, suffix))
                request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
                respond("503 Slow Down", [("Content-Type", "application/xml")])
                return [b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>"]
        return backend(request, respond)

    server = make_server("127.0.0.1", 0, flaky, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}", faults
    server.shutdown()


def connect(endpoint):
    """A client with a bucket, and the environment in which tsheg finds the server."""
    s3 = s3fs.S3FileSystem(key="test", secret=SECRET, endpoint_url=endpoint, use_listings_cache=False)
    s3.makedirs("bucket", exist_ok=True)
    return s3, os.environ | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
    }


def test_a_path_that_looks_like_a_glob_leaves_its_neighbour_alone(store):
    s3, environment = connect(store[0])
    neighbour = {f"bucket/corpus1/{name}": b"mine" for name in ("manifest.json", "_staging/tsheg-swap.json")}
    s3.pipe(neighbour)
    for options in ([], ["--overwrite", "--threshold", 0.9]):
        result = tsheg("build", SAMPLE, "-o", "s3://bucket/corpus[1]", "--no-mwes", *options, env=environment)
        assert result.returncode == 0, result.stderr
    assert s3.cat(s3.find("bucket/corpus1")) == neighbour
    assert s3.exists("bucket/corpus[1]/manifest.json") and not s3.find("bucket/corpus[1]/_staging")


def test_a_build_from_and_to_s3(store, tmp_path):
    endpoint, faults = store
    s3, environment = connect(endpoint)
    texts = {f"{seed:04}.txt": story(seed, 1, 2).encode() for seed in range(1100)}
    s3.pipe({f"bucket/crawl/{name}": text for name, text in texts.items()})
    command = ["build", "s3://bucket/crawl", "--output", "s3://bucket/corpus", "--workers", 2, "--no-mwes"]
    result = tsheg(*command, env=environment)
    assert result.returncode == 0, result.stderr
    assert not faults and not s3.exists("bucket/corpus/_staging")
    manifest = s3.cat("bucket/corpus/manifest.json").decode()
    assert json.loads(manifest)["counts"]["records"] == 1100 and SECRET not in manifest + result.stderr
    assert "up to date" in tsheg(*command, env=environment).stderr

    s3.get("bucket/corpus", str(tmp_path / "remote"), recursive=True)
    (tmp_path / "crawl").mkdir()
    for name, text in texts.items():
        (tmp_path / "crawl" / name).write_bytes(text)
    build(tmp_path / "crawl", tmp_path / "local", NO_MWES)
    assert all_rows(tmp_path / "remote", ["source"]) == all_rows(tmp_path / "local", ["source"])
