# The runner on a CANN base. bases.json names a BASE for each SoC, and RUNNER is an image of ../Dockerfile.
ARG RUNNER=npu-kernel-ci:latest
ARG BASE=ascendai/cann:9.0.0-910b-ubuntu22.04-py3.11-devel

FROM ${RUNNER} AS runner

FROM ${BASE}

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
