# The worker image for Flink and Dataflow, and the Flex Template's launcher. From the repository's root:
#   docker build -f infra/Dockerfile -t tsheg:cpu .
#   docker build -f infra/Dockerfile -t tsheg:cuda --build-arg TORCH=cu128 .
ARG BEAM=2.79.0
FROM apache/beam_python3.11_sdk:${BEAM} AS beam
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base AS launcher

FROM python:3.11-slim-bookworm
ARG BEAM
# For GPU workers, a CUDA build of torch, which brings its own CUDA libraries. CPU workers need no torch.
ARG TORCH=""
# Java runs Beam's job server when this image submits a job to Flink.
RUN apt-get update && apt-get install -y --no-install-recommends openjdk-17-jre-headless && rm -rf /var/lib/apt/lists/*
RUN if [ -n "${TORCH}" ]; then pip install --no-cache-dir torch --index-url "https://download.pytorch.org/whl/${TORCH}"; fi
COPY pyproject.toml README.md LICENSE examples/sample.jsonl /src/
COPY tsheg /src/tsheg
# A small build compiles the kernels, so that a worker with the same kind of processor need not.
RUN pip install --no-cache-dir "/src[s3,dataflow,tokenize${TORCH:+,torch}]" "apache-beam==${BEAM}" \
    && tsheg build /src/sample.jsonl --output /src/corpus --roles && rm -rf /src

COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
COPY infra/dataflow/launch.py /template/launch.py
# Dataflow mounts the GPU's driver under /usr/local/nvidia.
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/template/launch.py \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1
ENTRYPOINT ["/opt/apache/beam/boot"]
