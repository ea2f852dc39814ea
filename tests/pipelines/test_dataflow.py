"""The real job, built in the two ways that contact nothing."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, SAMPLE, STORED, rows, tsheg

LAUNCH = ["build", "gs://bucket/crawl", "--output", "gs://bucket/corpus", "--runner", "DataflowRunner"]
LAUNCH += ["--project", "my-project", "--region", "europe-west4"]


def template(tmp_path, *options):
    offline = ["--no_auth", "--dataflow_endpoint=http://localhost:1", f"--template_location={tmp_path}/job.json"]
    offline += [f"--temp_location={tmp_path}/temp", f"--staging_location={tmp_path}/staging"]
    result = tsheg(*LAUNCH, *offline, *options)
    assert result.returncode == 0, result.stderr
    return json.loads((tmp_path / "job.json").read_text())["environment"]


def test_a_project_a_region_and_a_bucket_are_enough():
    result = tsheg(*LAUNCH, "--dry_run=True")
    assert result.returncode == 0, result.stderr


def test_a_bad_temp_location_is_refused_before_beam_creates_a_bucket():
    result = tsheg(*LAUNCH, "--dry_run=True", "--temp_location=gs://b/temp")
    assert result.returncode == 2 and "temp_location" in result.stderr, result.stderr


def test_gpu_workers_get_what_they_need(tmp_path):
    environment = template(tmp_path, "--device", "cuda", "--sdk_container_image", "registry.example/tsheg:cuda")
    (pool,) = environment["workerPools"]
    assert [image["containerImage"] for image in pool["sdkHarnessContainerImages"]] == ["registry.example/tsheg:cuda"]
    assert (pool["machineType"], pool["diskSizeGb"]) == ("g2-standard-4", 50)
    assert "worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver" in environment["serviceOptions"]
    assert "no_use_multiple_sdk_containers" in environment["experiments"]


@pytest.mark.parametrize(("device", "brings_torch"), [("auto", False), ("cuda", True)])
def test_the_staged_wheel_brings_torch_only_for_a_gpu(tmp_path, device, brings_torch):
    template(tmp_path, "--device", device)
    (path,) = tmp_path.glob("staging/**/tsheg-*.whl")
    with zipfile.ZipFile(path) as wheel:
        (metadata,) = [wheel.read(name).decode() for name in wheel.namelist() if name.endswith("/METADATA")]
    assert ("Requires-Dist: torch" in metadata) == brings_torch
    assert "extra ==" not in metadata


def test_packing_is_a_job_whose_workers_get_the_tokenizer_library(tmp_path):
    offline = ["--no_auth", "--dataflow_endpoint=http://localhost:1", f"--template_location={tmp_path}/job.json"]
    offline += [f"--temp_location={tmp_path}/temp", f"--staging_location={tmp_path}/staging"]
    result = tsheg("tokenize", STORED, "--output", tmp_path / "out", *LAUNCH[4:], *offline)
    assert result.returncode == 0 and (tmp_path / "job.json").exists(), result.stderr
    with zipfile.ZipFile(next(tmp_path.glob("staging/**/tsheg-*.whl"))) as wheel:
        (metadata,) = [wheel.read(name).decode() for name in wheel.namelist() if name.endswith("/METADATA")]
    assert "Requires-Dist: tokenizers" in metadata


def test_the_staged_wheel_installs_and_builds_a_corpus(tmp_path):
    environment = template(tmp_path)
    assert not any("accelerator" in option for option in environment.get("serviceOptions", []))
    (wheel,) = tmp_path.glob("staging/**/tsheg-*.whl")
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", tmp_path / "site", wheel]
    subprocess.run(install, check=True, capture_output=True)
    assert "Requires-Dist: gcsfs" in next(tmp_path.glob("site/*.dist-info/METADATA")).read_text()
    result = tsheg("build", SAMPLE, "-o", tmp_path / "out", cwd=tmp_path / "site", env=os.environ)
    assert result.returncode == 0 and rows(tmp_path / "out", "mwes"), result.stderr


def test_the_flex_templates_launcher_takes_its_parameters(tmp_path):
    metadata = json.loads((ROOT / "infra/dataflow/metadata.json").read_text())
    values = {
        "input": "gs://bucket/in",
        "output": "gs://bucket/out",
        "language": "bo",
        "text_field": "body",
        "device": "cpu",
    }
    values |= {"mwes": "false", "overwrite": "true", "sdk_container_image": "registry.example/tsheg:cpu"}
    assert {parameter["name"] for parameter in metadata["parameters"]} == values.keys()
    assert all(re.fullmatch(each["regexes"][0], values[each["name"]]) for each in metadata["parameters"])
    given = [f"--{name}={value}" for name, value in values.items()] + LAUNCH[4:] + ["--dry_run=True"]
    result = subprocess.run([sys.executable, ROOT / "infra/dataflow/launch.py", *given], capture_output=True, text=True)
    assert result.returncode == 0 and "built, not run" in result.stderr, result.stderr
