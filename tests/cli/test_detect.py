import os

import pytest


@pytest.mark.parametrize(
    ("given", "soc", "arch", "simt"),
    [("ascend910b", "ascend910b", "2201", False), ("Ascend910_95", "ascend950", "3510", True)],
)
def test_a_named_soc_is_described_from_the_table(cli, given, soc, arch, simt):
    described = cli("detect", "--soc", given, "--json").json
    assert (described["soc"], described["npu_arch"]) == (soc, arch)
    assert described["capabilities"]["SIMT_OP_SUPPORT"] is simt


def test_an_unknown_soc_is_a_usage_error_with_a_suggestion(cli):
    result = cli("detect", "--soc", "ascend910x", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "ascend910b" in result.stderr


def test_a_device_that_cannot_be_queried_is_not_reported_as_absent(cli, tmp_path):
    (tmp_path / "npu-smi").touch(0o755)
    result = cli("detect", "--json", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (result.exit_code, result.stdout) == (3, "")
