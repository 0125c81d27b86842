# The runner for the cpu back end. BASE is Debian 12, or an image made from it.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

# Debian withdraws a package's old version with each update, so a pinned one would stop building.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && python3 -m venv /opt/npu-kernel-ci

ENV PIP_NO_CACHE_DIR=1
WORKDIR /src

ARG PIP_INDEX_URL
ARG TORCH_INDEX_URL
COPY scripts/install-torch ./
RUN ./install-torch /opt/npu-kernel-ci/bin/python \
    && rm -rf /opt/npu-kernel-ci/lib/python3*/site-packages/torch/include /opt/npu-kernel-ci/lib/python3*/site-packages/torch/test

# The dependencies have a layer of their own, which a change to the sources leaves alone.
COPY pyproject.toml ./
RUN python3 -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
        <pyproject.toml >requirements.txt \
    && /opt/npu-kernel-ci/bin/pip install --quiet --requirement requirements.txt

COPY README.md ./
COPY kernels kernels
COPY ci_runner ci_runner
ENV NPU_KERNEL_CI_TOOLCHAIN_DIR=/opt/npu-kernel-ci/toolchain
RUN /opt/npu-kernel-ci/bin/pip install --quiet --no-deps . \
    && ln -s /opt/npu-kernel-ci/bin/npu-kernel-ci /usr/local/bin/ \
    && npu-kernel-ci prepare \
    && chmod -R a+rX "$NPU_KERNEL_CI_TOOLCHAIN_DIR"

# The caller's user has no home here.
ENV HOME=/tmp
WORKDIR /repo
ENTRYPOINT ["npu-kernel-ci"]
CMD ["--help"]
