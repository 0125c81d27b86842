"""Drives report.html in headless Chromium."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from ci_runner.domain.comparison import Mismatch
from ci_runner.reports.writer import write_reports
from tests.reports.samples import HOSTILE, case, every_status, hostile, large, run, stale_read, wrong_tail

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def browser(need):
    found = next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)
    chromium = need(found, "Chromium on the PATH")
    with sync_playwright() as playwright:
        # No name resolves, so neither the page nor the browser's own services reach out.
        yield playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def show(browser, tmp_path):
    troubles = []

    def open_report(results, **options):
        write_reports(results, tmp_path)
        address = (tmp_path / "report.html").as_uri()
        page = browser.new_page(**options)
        page.on("pageerror", troubles.append)
        page.on("dialog", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda request: request.url == address or troubles.append(request.url))
        page.goto(address)
        return page

    yield open_report
    assert troubles == []


def listed(page):
    return page.locator(".case .name b").all_text_contents()


def test_failures_come_first_and_each_filter_narrows_the_list(show):
    page = show(every_status())
    assert listed(page) == ["stale", "wrong", "broken_row", "old", "good", "no_golden", "gather"]
    page.select_option("[name=soc]", "ascend950")
    assert listed(page) == ["wrong"]
    page.select_option("[name=soc]", "")
    page.fill("[name=words]", "SOFTSIGN.h never")
    assert listed(page) == ["stale"]
    page.uncheck("[value=failed]")
    assert listed(page) == []


def test_a_wrong_tail_is_drawn_at_the_end_of_the_output(show):
    page = show(every_status())
    heights = "bars => bars.map(bar => bar.offsetHeight)"
    where = page.locator(".wide .bars > div").evaluate_all(heights)
    assert where[:254] == [0] * 254
    assert 0 < where[254] < where[255]
    assert page.locator(".wide .bars > div").last.get_attribute("title") == "16 bad in elements 4,080 to 4,095"
    decades = page.locator(".decades .bars > div").evaluate_all(heights)
    assert [height > 0 for height in decades] == [False, True, False, True, False]


def test_a_tail_of_nans_gets_no_picture_of_the_errors_of_the_right_elements(show):
    tail = replace(wrong_tail(), worst=(Mismatch((4095,), "nan", "1.5"),))
    page = show(run(case("failed", comparisons=(tail,))))
    assert page.locator("figcaption").all_text_contents() == ["Where y is wrong: 24 of 4,096 elements"]


def test_the_first_case_of_each_fault_starts_open(show):
    lines = {"a": 1, "b": 1, "c": 1, "d": 2}
    page = show(run(*(case("failed", name, findings=(stale_read(line),)) for name, line in lines.items())))
    assert page.locator(".case[open] .name b").all_text_contents() == ["a", "d"]


def test_a_large_run_is_drawn_a_screenful_at_a_time_and_searched_whole(show):
    page = show(large(1000))
    assert page.text_content("#shown") == "200 of 1,000 cases"
    page.click("#more")
    assert len(listed(page)) == 400
    page.fill("[name=words]", "case_998")
    assert listed(page) == ["case_998"]


def test_users_text_stays_text(show, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").write_text(f"printed {HOSTILE}", encoding="utf-8")
    page = show(hostile())
    assert listed(page)[0].startswith("</script><img src=x onerror=alert(1)>")
    assert "printed </script><img" in page.locator(".case").first.text_content()
    assert page.locator("img, a").count() == 0


def test_without_scripts_the_failures_still_show(show):
    assert "softsign.h:88" in show(every_status(), java_script_enabled=False).inner_text("#cases")


def test_more_work_is_drawn_to_the_right_and_less_to_the_left_even_without_scripts(show):
    profiles = {"base_profile": {"bytes": {"MTE2": 400, "V": 400}}, "profile": {"bytes": {"MTE2": 800, "V": 200}}}
    page = show(run(case(**profiles)), java_script_enabled=False)
    more, less = (bar.bounding_box() for bar in page.locator(".axis > div").all())
    assert less["x"] + less["width"] == pytest.approx(more["x"], abs=1)
    assert more["width"] == pytest.approx(2 * less["width"], abs=1)
