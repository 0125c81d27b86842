"""GitHub's REST API, with its paging and its rules for waiting."""

import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import requests

from ci_runner import __version__
from ci_runner.domain.errors import MachineError
from ci_runner.reports.escaping import clipped, one_line

T = TypeVar("T")

_ATTEMPTS = 5
_REQUEST_SECONDS = 30
_UNSTATED_LIMIT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 300
_MOST_PAGES = 200


class Forbidden(MachineError):
    """The token may not do this. GitHub answers 404 for what a token may not even see."""


class _TryAgain(Exception):
    def __init__(self, problem: str, wait: float | None = None) -> None:
        super().__init__(problem)
        self.wait = wait


class Api:
    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._session = requests.Session()
        self._session.headers.update(
            {
                "Accept": "application/vnd.github+json",
                "Authorization": f"Bearer {token}",
                "User-Agent": f"npu-kernel-ci/{__version__}",
                "X-GitHub-Api-Version": "2022-11-28",
            }
        )
        # Without an `auth`, requests would put a password from ~/.netrc in the token's place.
        self._session.auth = lambda request: request

    def persist(self, operation: Callable[[], T]) -> T:
        """Repeats a whole operation until it works: a write whose answer was lost may have been carried out."""
        attempt = 0
        while True:
            try:
                return operation()
            except _TryAgain as problem:
                wait = 2**attempt if problem.wait is None else problem.wait
                attempt += 1
                if attempt == _ATTEMPTS or wait > _LONGEST_WAIT_SECONDS:
                    raise MachineError(f"{problem}. Publish again in {max(wait, 60):.0f} s or later.") from problem
                time.sleep(wait)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """One request, inside `persist`."""
        return self._send(method, self._url + path, json=body)[0]

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        """Every item of a list, inside `persist`."""
        items, following = self._send("GET", self._url + path, params={**query, "per_page": 100})
        yield from items
        for _ in range(_MOST_PAGES):
            if not following.startswith(f"{self._url}/"):  # The token goes to no other address.
                return
            items, following = self._send("GET", following)
            yield from items

    def _send(self, method: str, url: str, **options: Any) -> tuple[Any, str]:
        try:
            response = self._session.request(method, url, timeout=_REQUEST_SECONDS, **options)
            if response.ok:
                return response.json(), response.links.get("next", {}).get("url", "")
        except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError) as error:
            raise _TryAgain(f"no answer from {self._url}: {error}") from error
        except requests.RequestException as error:
            raise MachineError(f"{self._url} is not GitHub's API: {error}. Check GITHUB_API_URL.") from error
        problem = f"GitHub answered {method} {url} with {response.status_code}: {one_line(clipped(response.text, 300))}"
        if (wait := _rate_limit_wait(response)) is not None or response.status_code >= 500:
            raise _TryAgain(problem, wait)
        if response.status_code in (403, 404):
            raise Forbidden(problem)
        raise MachineError(problem + (". Check GITHUB_TOKEN." if response.status_code == 401 else ""))


def _rate_limit_wait(response: requests.Response) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return int(seconds)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    limited = response.status_code == 429 or "rate limit" in response.text.lower()
    return _UNSTATED_LIMIT_SECONDS if limited else None
