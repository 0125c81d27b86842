"""The one comment on a pull request, which each run edits in place."""

import re
from contextlib import suppress
from urllib.parse import quote

from ci_runner.domain.results import Results
from ci_runner.domain.status import Verdict
from ci_runner.forges.api import Forbidden
from ci_runner.forges.protocol import Forge
from ci_runner.reports.escaping import code_span
from ci_runner.reports.summary import render_summary

_BODY_BYTES = 65_535
"""GitHub takes 65,536 characters. GitCode documents no limit."""
_BOT_COMMAND = re.compile(r"(?m)^([^\S\n]*)(?=/[\w-]+(?:\s|$))")
"""Review bots obey a line such as `/approve` even in a code block, with the rights of the token's owner."""
_ZERO_WIDTH_SPACE = "\u200b"


def publish_comment(forge: Forge, results: Results, name: str, head: str, run_url: str | None) -> str:
    """Gives what was done, in words."""
    api = forge.api
    number = api.persist(forge.pull_request)
    if not number:
        return "none, since no open pull request has this commit as its head"
    marker = f"<!-- npu-kernel-ci:{quote(name, safe='')} -->"
    footer = code_span(name) + (f" on {code_span(head[:12])}" if head else "")
    footer += f" · [report and logs]({run_url})" if run_url else ""
    room = _BODY_BYTES - len(f"{marker}\n\n{footer}\n".encode())
    body = {"body": f"{marker}\n{_summary(results, room)}\n{footer}\n"}

    def write() -> str:
        for comment in api.pages(forge.comments_path(number)):
            if (comment.get("body") or "").startswith(marker) and forge.is_own(comment.get("user") or {}):
                with suppress(Forbidden):  # It may be another bot's.
                    api.write("PATCH", forge.edit_path(comment), body)
                    return f"edited on pull request {number}"
        if results.verdict is Verdict.NOTHING_TO_TEST:
            return "none, since there was nothing to test"
        api.write("POST", forge.comments_path(number), body)
        return f"posted on pull request {number}"

    return api.persist(write)


def _summary(results: Results, room: int) -> str:
    def within(limit: int) -> str:
        return _BOT_COMMAND.sub(rf"\1{_ZERO_WIDTH_SPACE}", render_summary(results, limit))

    # The spaces can at most double the size.
    return text if len((text := within(room)).encode()) <= room else within(room // 2)
