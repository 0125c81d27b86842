name: Kernels

on:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    outputs:
      verdict: ${{ steps.gate.outputs.verdict }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/npu-kernel-ci@v1
        id: gate

  device:
    needs: test
    if: needs.test.outputs.verdict != 'nothing-to-test'
    environment: npu # Give this environment required reviewers, so that somebody reads each commit first.
    strategy:
      fail-fast: false
      matrix:
        soc: [ascend910b, ascend910_93]
    runs-on: [self-hosted, "${{ matrix.soc }}"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/npu-kernel-ci@v1
        with:
          backend: npu
          soc: ${{ matrix.soc }}
          container: ghcr.io/org/npu-kernel-ci:v1-${{ matrix.soc }}
