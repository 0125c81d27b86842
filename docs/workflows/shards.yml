name: Kernels

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/npu-kernel-ci@v1
        id: plan
        with:
          command: matrix

  shard:
    needs: plan
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/npu-kernel-ci@v1
        with:
          soc: ${{ matrix.soc }}
          shard: ${{ matrix.shard }}

  # Make this job the required check. It fails unless every shard delivered its results.
  test:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: npu-kernel-ci-shard-*
          path: shards
      - uses: org/npu-kernel-ci@v1
        with:
          command: report
          results: shards
