# The runner on a CANN base. bases.json names a BASE for each SoC, and RUNNER is an image of ../Dockerfile.
ARG RUNNER=npu-kernel-ci:latest
ARG BASE=ascendai/cann:9.1.0-910b-ubuntu22.04-py3.11-devel

FROM ${RUNNER} AS runner

FROM ${BASE}

# TTK is under CANN's licence, so it is fetched and never kept in this project. A base may bring its own.
ARG TTK_URL=https://gitcode.com/cann/ops-test-kit.git
ARG PIP_INDEX_URL
# hadolint ignore=DL3013
RUN [ -d /opt/ttk ] || { \
    git init --quiet /opt/ttk \
    && git -C /opt/ttk fetch --quiet --depth=1 "$TTK_URL" 5e337a932a472a0712adf89ade34c831367fdfc2 \
    && git -C /opt/ttk checkout --quiet FETCH_HEAD \
    && python3 -m venv --system-site-packages /opt/ttk/.venv \
    && /opt/ttk/.venv/bin/pip install --quiet --no-cache-dir \
        'numpy<2' attrs decorator 'en_dtypes>=0.0.4' ml_dtypes openpyxl pandas psutil pyyaml six sympy; }

# The runner keeps an environment of its own, since CANN's tools need an older numpy. It is bound to the base's
# Python here, which must be of the same minor version: otherwise the last command finds no package, and fails.
COPY --from=runner /opt/npu-kernel-ci /opt/npu-kernel-ci
RUN rm /opt/npu-kernel-ci/bin/python* \
    && python3 -m venv --without-pip /opt/npu-kernel-ci \
    && git config --system safe.directory '*' \
    && /opt/npu-kernel-ci/bin/npu-kernel-ci --version

COPY npu-kernel-ci /usr/local/bin/
ENV NPU_KERNEL_CI_TOOLCHAIN_DIR=/opt/npu-kernel-ci/toolchain HOME=/tmp
WORKDIR /repo
ENTRYPOINT ["npu-kernel-ci"]
CMD ["--help"]
