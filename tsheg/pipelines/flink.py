"""What a Flink launch needs beyond the cluster's address."""

from typing import Any

from apache_beam.options.pipeline_options import (
    DebugOptions,
    FlinkRunnerOptions,
    PipelineOptions,
    PortableOptions,
    SetupOptions,
)


class FlinkJobOptions(PipelineOptions):
    """Options of Beam's Java side. Python learns of them only from a running job server, too late to check them."""

    @classmethod
    def _add_argparse_args(cls, parser: Any) -> None:
        for name in ("number_of_execution_retries", "execution_retry_delay", "max_bundle_size"):
            parser.add_argument(f"--{name}", type=int)
        for name in ("execution_mode_for_batch", "flink_conf_dir"):
            parser.add_argument(f"--{name}")


def configure(options: PipelineOptions, workers: int | None) -> None:
    """Fill in the options that the user left unset."""
    job, runner = options.view_as(FlinkJobOptions), options.view_as(FlinkRunnerOptions)
    # A restarted job finds its finished parts, so a lost task manager costs little.
    if job.number_of_execution_retries is None:
        job.number_of_execution_retries = 5
    job.execution_retry_delay = job.execution_retry_delay or 5000
    if workers:
        runner.parallelism = workers
    # Python runs one thread at a time, so each slot needs a process of its own: 0 allows up to one for each core.
    portable = options.view_as(PortableOptions)
    portable.sdk_worker_parallelism = portable.sdk_worker_parallelism if int(portable.sdk_worker_parallelism) > 1 else 0
    # The workers' image has the package. With nothing to stage, the job server shares no folder with the cluster.
    options.view_as(SetupOptions).sdk_location = "container"
    options.view_as(DebugOptions).add_experiment("disable_logging_submission_environment")
