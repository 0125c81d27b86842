name: Kernel results

on:
  # This job checks nothing out, and reads the artifact only as data.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [Kernels]
    types: [completed]

permissions: {}

jobs:
  publish:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    permissions:
      actions: read # To download the artifact.
      checks: write # For the check run.
      pull-requests: write # For the comment.
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: npu-kernel-ci-test-0 # The job `test` of hosted.yml, or the job `test` of shards.yml.
          path: ${{ runner.temp }}/results
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: org/npu-kernel-ci@v1
        with:
          command: publish
          results: ${{ runner.temp }}/results
