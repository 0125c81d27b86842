name: Kernels

on:
  pull_request:
  merge_group:
  push:
    branches: [main] # Keeps the build cache that pull requests start from.

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/npu-kernel-ci@v1
