"""What a Dataflow launch needs beyond a project, a region and a bucket."""

import importlib.metadata
import logging
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    TestOptions,
    WorkerOptions,
)
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.runner import create_runner

import tsheg
from tsheg.errors import UsageError
from tsheg.formats import storage
from tsheg.formats.corpus import TOKENIZE
from tsheg.models.folder import SHIPPED_PREFIX
from tsheg.pipelines.launchable import Launchable

log = logging.getLogger(__name__)

_GPU = "worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver"
_GPU_MACHINE = "g2-standard-4"
# 8 GB a core, as each thread holds a batch of text and the arrays made from it.
_CPU_MACHINE = "n2-highmem-2"
# Room for the CUDA build of torch on a GPU worker.
_DISK_GB = 50


def is_detached(options: PipelineOptions) -> bool:
    """Whether the launcher only describes the job, as a Flex Template's does."""
    return bool(options.view_as(GoogleCloudOptions).template_location or options.view_as(TestOptions).dry_run)


@contextmanager
def configured(job: Launchable, options: PipelineOptions, workers: int | None) -> Iterator[None]:
    """Fill in the options that the user left unset. The staged package lasts as long as the context."""
    cloud, worker = options.view_as(GoogleCloudOptions), options.view_as(WorkerOptions)
    if not cloud.project or not cloud.region:
        raise UsageError("Dataflow needs --project and --region")
    if not is_detached(options):
        others = [path for path in job.other_paths() if path and not path.startswith(SHIPPED_PREFIX)]
        for path in filter(storage.is_local, [*job.inputs, job.output, *others]):
            raise UsageError(f"{path}: Dataflow's workers cannot reach a local path; use a gs:// one")
    if not cloud.temp_location:
        if not job.output.startswith("gs://"):
            raise UsageError("Dataflow needs a gs:// --output or --temp_location")
        cloud.temp_location = f"gs://{job.output.split('/')[2]}/tsheg-temp"
    # Given a bad location, Beam would create a bucket of its own in the project.
    validator = PipelineOptionsValidator(options, create_runner("DataflowRunner"))
    if validator.is_service_runner() and (errors := validator.validate_gcs_path(cloud, "temp_location")):
        raise UsageError(errors[0])
    if cloud.staging_location and storage.is_local(cloud.staging_location):
        # Beam would retry for hours rather than create it.
        os.makedirs(cloud.staging_location, exist_ok=True)
    cloud.job_name = cloud.job_name or f"tsheg-{job.command}-{job.run_id[:12]}"
    worker.max_num_workers = worker.max_num_workers or workers
    worker.disk_size_gb = worker.disk_size_gb or _DISK_GB
    worker.machine_type = worker.machine_type or (_GPU_MACHINE if job.device == "cuda" else _CPU_MACHINE)
    # Every step is busy on the CPU, and the default of 12 threads would hold 12 batches in memory.
    debug = options.view_as(DebugOptions)
    debug.number_of_worker_harness_threads = debug.number_of_worker_harness_threads or 2
    if job.device == "cuda":
        service_options = cloud.dataflow_service_options or []
        if not any(option.startswith("worker_accelerator") for option in service_options):
            cloud.dataflow_service_options = [*service_options, _GPU]
        if not worker.sdk_container_image:
            log.warning(
                "each GPU worker will download torch, which is several GB; "
                "pass the CUDA image as --sdk_container_image to spare that (see docs/dataflow.md)"
            )
        # One process, and so one copy of the model, for each GPU.
        debug.add_experiment("no_use_multiple_sdk_containers")

    with tempfile.TemporaryDirectory() as folder:
        if not worker.sdk_container_image:
            setup = options.view_as(SetupOptions)
            # Workers always read and write gs://, and need torch only for a GPU.
            extras = ["gcs", "torch"] if job.device == "cuda" else ["gcs"]
            if job.command == TOKENIZE:
                extras.append("tokenize")
            setup.extra_packages = [*(setup.extra_packages or []), _pack_wheel(Path(folder), extras)]
        yield


def _requirements(extras: list[str]) -> list[str]:
    """The base requirements and those of `extras`, as one list: Beam installs a staged wheel without its extras."""
    requirements = importlib.metadata.requires("tsheg") or []
    wanted = [line for line in requirements if "extra ==" not in line]
    for extra in extras:
        wanted += [line.partition(";")[0] for line in requirements if f"extra == '{extra}'" in line.replace('"', "'")]
    return wanted


def _pack_wheel(folder: Path, extras: list[str]) -> str:
    """The running package with its models. Beam's stock image installs it, and its dependencies, at start."""
    name = f"tsheg-{tsheg.__version__}"
    path = folder / f"{name}-py3-none-any.whl"
    package = Path(tsheg.__file__).parent
    headers = ["Metadata-Version: 2.1", "Name: tsheg", f"Version: {tsheg.__version__}"]
    headers += [f"Requires-Dist: {line}" for line in _requirements(extras)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in sorted(package.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                wheel.write(file, file.relative_to(package.parent))
        info = f"{name}.dist-info"
        wheel.writestr(f"{info}/METADATA", "\n".join([*headers, ""]))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{entry},,\n" for entry in [*wheel.namelist(), f"{info}/RECORD"]))
    return os.fspath(path)
