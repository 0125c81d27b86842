from pathlib import Path

from tests.model.api_table import page

PROJECT = Path(__file__).parents[2]


def test_the_table_of_apis_is_what_the_headers_declare():
    generated = page()

    assert "`Reg::LoadAlign`" in generated
    assert (PROJECT / "docs/apis.md").read_text() == generated
