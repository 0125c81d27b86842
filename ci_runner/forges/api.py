"""A forge's REST API: paging, waiting, and where the token may go."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests

from ci_runner import __version__
from ci_runner.domain.errors import MachineError, UsageError
from ci_runner.reports.escaping import clipped, one_line

T = TypeVar("T")

_ATTEMPTS = 5
_REQUEST_SECONDS = 30
_UNSTATED_LIMIT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 300
_PER_PAGE = 100
_MOST_PAGES = 200
_MOST_REDIRECTS = 5
_LIMITED = re.compile("rate limit|submitted too quickly", re.IGNORECASE)


@dataclass(frozen=True)
class Service:
    name: str
    token_variable: str
    forbidding: tuple[int, ...]
    """The statuses which say that the token may not do something."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Rejected(MachineError):
    """An answer that another try would not change."""


class Forbidden(Rejected):
    """The token may not do this."""


class _TryAgain(Exception):
    def __init__(self, problem: str, stated_wait: float | None = None, first_wait: float = 1) -> None:
        super().__init__(problem)
        self.stated_wait = stated_wait
        self.first_wait = first_wait


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """requests would repeat a write as a GET, and report its success. `Api` follows redirects itself."""


class Api:
    def __init__(self, service: Service, url: str, token: str) -> None:
        if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?(?:/[\w./~%-]*)?", url):
            raise UsageError(
                "the API's address must be http(s)://HOST/PATH, with no user, password or query. Check --api-url. "
                f"The token belongs in {service.token_variable}."
            )
        if not token:
            raise UsageError(f"{service.token_variable} is not set. Give it to the step that publishes, and no other.")
        if not (token.isascii() and token.isprintable()):
            raise UsageError(f"{service.token_variable} holds characters that no token has. Copy it again.")
        self._service = service
        self._url = url.rstrip("/")
        self._token = token
        self._session = _Session()
        self._session.headers.update(
            {"Authorization": f"Bearer {token}", "User-Agent": f"npu-kernel-ci/{__version__}", **service.headers}
        )
        # Without an `auth`, requests would put a password from ~/.netrc in the token's place.
        self._session.auth = lambda request: request

    def persist(self, operation: Callable[[], T]) -> T:
        """Repeats a whole operation until it works: a write whose answer was lost may have been carried out."""
        attempt = guesses = 0
        while True:
            try:
                return operation()
            except _TryAgain as problem:
                if (wait := problem.stated_wait) is None:
                    wait = problem.first_wait * 2**guesses
                    guesses += 1
                attempt += 1
                if attempt == _ATTEMPTS or wait > _LONGEST_WAIT_SECONDS:
                    raise MachineError(f"{problem}. Publish again in {max(wait, 60):.0f} s or later.") from None
                time.sleep(wait)

    def write(self, method: str, path: str, body: object) -> None:
        """One request whose answer may be empty, inside `persist`."""
        self._send(method, path, json=body)

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        """One request that is answered with an object, inside `persist`."""
        return self._parsed(self._send(method, path, json=body), dict)

    def pages(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        """Every item of a list, inside `persist`. A short page is not the end, since a server may cap `per_page`."""
        previous: list[Any] = []
        for page in range(1, _MOST_PAGES + 1):
            response = self._send("GET", path, params={**query, "per_page": _PER_PAGE, "page": page})
            items = self._parsed(response, list)
            if not items or items == previous:
                return
            yield from (item for item in items if isinstance(item, dict))
            # GitCode counts the pages in a header, and GitHub links to the next one.
            if response.headers.get("total_page") == str(page) or (response.links and "next" not in response.links):
                return
            previous = items
        raise Rejected(f"{self._url}{path} has more than {_MOST_PAGES} pages, which is more than can be searched.")

    def _parsed(self, response: requests.Response, kind: type[T]) -> T:
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, kind):
            raise Rejected(
                f"{self._url} is not the API of {self._service.name}: it answered {self._quoted(response.text)!r}. "
                "Check --api-url."
            )
        return answer

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self._follow(method, self._url + path, options)
        status = response.status_code
        if status < 300:
            return response
        problem = f"{self._service.name} answered {method} {self._url}{path} with {status}: "
        problem += self._quoted(response.text)
        if status == 429 or (status in (403, 422) and _is_limited(response)):
            raise _TryAgain(problem, _stated_wait(response), _UNSTATED_LIMIT_SECONDS)
        if status >= 500:
            raise _TryAgain(problem, _stated_wait(response))
        if status in self._service.forbidding:
            raise Forbidden(problem)
        advice = {
            401: f". Check {self._service.token_variable}.",
            404: ". Check --api-url, --repository and --pull-request, and that the token can see them.",
        }
        raise Rejected(problem + advice.get(status, ""))

    def _follow(self, method: str, url: str, options: dict[str, Any]) -> requests.Response:
        for _ in range(_MOST_REDIRECTS):
            try:
                response = self._session.request(method, url, timeout=_REQUEST_SECONDS, **options)
                if not response.is_redirect:
                    return response
                url = urljoin(url, response.headers["location"])
            except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError) as error:
                raise _TryAgain(f"no answer from {self._url}: {self._quoted(str(error))}") from None
            except (requests.RequestException, ValueError) as error:
                raise Rejected(f"cannot ask {self._url}: {self._quoted(str(error))}. Check --api-url.") from None
            if urlsplit(url)[:2] != urlsplit(self._url)[:2]:
                raise Rejected(
                    f"{self._url} redirects to {self._quoted(url)}, and the token goes to no other address. "
                    "If the API has moved there, say so with --api-url."
                )
            if urlsplit(url).query:
                options.pop("params", None)
        raise Rejected(f"{self._url} redirects without end. Check --api-url.")

    def _quoted(self, text: str) -> str:
        """A server may repeat the token in its error message."""
        return one_line(clipped(text.replace(self._token, "***"), 300))


def _is_limited(response: requests.Response) -> bool:
    return _stated_wait(response) is not None or bool(_LIMITED.search(response.text))


def _stated_wait(response: requests.Response) -> float | None:
    headers = response.headers
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return None
