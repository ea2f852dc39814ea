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
        parser.add_argument("--max_bundle_size", type=int)
        for name in ("execution_mode_for_batch", "flink_conf_dir"):
            parser.add_argument(f"--{name}")


def configure(options: PipelineOptions, workers: int | None) -> None:
    """Fill in the options that the user left unset."""
    if workers:
        options.view_as(FlinkRunnerOptions).parallelism = workers
    # Python runs one thread at a time, so each slot needs a process of its own: 0 allows up to one for each core.
    portable = options.view_as(PortableOptions)
    portable.sdk_worker_parallelism = portable.sdk_worker_parallelism if int(portable.sdk_worker_parallelism) > 1 else 0
    # Flink would otherwise start Python, and load torch, anew for each stage.
    portable.environment_cache_millis = int(portable.environment_cache_millis) or 300_000
    # The workers' image has the package. With nothing to stage, the job server shares no folder with the cluster.
    options.view_as(SetupOptions).sdk_location = "container"
    options.view_as(DebugOptions).add_experiment("disable_logging_submission_environment")
