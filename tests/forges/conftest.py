"""Stand-ins for the APIs of GitHub and GitCode on the loopback interface, with the real ones' limits and oddities."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

BOT = {"login": "github-actions[bot]", "type": "Bot"}


class Forge:
    token = "dummy-token-for-tests"

    def __init__(self, origin):
        self.url = origin + self.root
        self.comments, self.checks, self.pulls = [], [], []
        self.requests = []
        """Each as (method, address), whatever its token."""
        self.refusals = []
        """Answers for the next requests: (status, headers, message). None lets one through."""
        self.read_only = False
        self.loses_an_answer = False

    def receive(self, method, address, authorization, body):
        self.requests.append((method, address))
        parts = urlsplit(address)
        if authorization != f"Bearer {self.token}":
            return 401, {}, {"message": f"Bad credentials: {authorization}"}
        if self.refusals and (refusal := self.refusals.pop(0)):
            status, headers, message = refusal
            return status, headers, {"message": message}
        if not parts.path.startswith(self.root):
            return 404, {}, {"message": "Not Found"}
        return self.answer(method, parts.path.removeprefix(self.root), dict(parse_qsl(parts.query)), body)

    def created(self, answer):
        lost, self.loses_an_answer = self.loses_an_answer, False
        return 502 if lost else 201, {}, answer


class GitHub(Forge):
    root = "/api/v3"
    user = BOT

    def answer(self, method, path, query, body):
        if (self.read_only and method != "GET") or (path == "/user" and self.user is BOT):
            return 403, {"x-ratelimit-remaining": "4999"}, {"message": "Resource not accessible by integration"}
        if body and not self.fits(body):
            return 422, {}, {"message": "Validation Failed"}
        route = re.sub(r"/\d+$", "/ID", path.removeprefix("/repos/org/ops"))
        match method, route:
            case "GET", "/user":
                return 200, {}, self.user
            case "GET", "/pulls":
                return 200, {}, [pull for pull in self.pulls if pull["head"]["label"] == query["head"]]
            case "GET", "/issues/7/comments":
                page = int(query.get("page", 1))
                link = {"Link": f'<{self.url}{path}?page={page + 1}>; rel="next"'}
                return 200, link if len(self.comments) > page * 100 else {}, self.comments[page * 100 - 100 :][:100]
            case "POST", "/issues/7/comments":
                self.comments.append({"id": len(self.comments), "user": self.user, **body})
                return self.created(self.comments[-1])
            case "PATCH", "/issues/comments/ID":
                self.comments[int(path.rpartition("/")[2])].update(body)
                return 200, {}, body
            case "POST", "/check-runs":
                self.checks.append(body)
                return 201, {}, {"id": len(self.checks) - 1}
            case "PATCH", "/check-runs/ID":
                self.checks[int(path.rpartition("/")[2])]["output"]["annotations"] += body["output"]["annotations"]
                return 200, {}, body
        return 404, {}, {"message": "Not Found"}

    @staticmethod
    def fits(body):
        output = body.get("output", {})
        notes = output.get("annotations", [])
        return (
            len(body.get("body", "")) <= 65_536
            and len(output.get("summary", "").encode()) <= 65_535
            and len(notes) <= 50
            and all(len(note["title"]) <= 255 and len(note["message"].encode()) <= 65_536 for note in notes)
        )


class GitCode(Forge):
    """It sends no `Link`, answers a POST with the id of a discussion, and answers a PATCH with nothing."""

    root = "/api/v5"
    login = "robot"
    has_user = True
    may_edit_others = True
    counts_pages = True
    most_per_page = 100

    def add(self, login, text):
        number = 1000 + len(self.comments)
        discussion = hashlib.sha1(b"%d" % number).hexdigest()
        self.comments.append({"id": number, "discussion_id": discussion, "user": {"login": login}, "body": text})
        return {"id": discussion, "note_id": number, "body": text}

    def answer(self, method, path, query, body):
        forbidden = 403, {}, {"error_code": 403, "error_message": "Forbidden"}
        if self.read_only and method != "GET":
            return forbidden
        if body and len(body["body"].encode()) > 65_535:
            return 400, {}, {"error_message": "too long"}
        match method, path.removeprefix("/repos/org/ops/").split("/"):
            case "GET", ["", "user"]:
                return (200, {}, {"login": self.login}) if self.has_user else (401, {}, {"message": "401 Unauthorized"})
            case "GET", ["pulls", "7", "comments"]:
                size, page = min(int(query.get("per_page", 20)), self.most_per_page), int(query.get("page", 1))
                counts = {"total_page": str(-(-len(self.comments) // size))} if self.counts_pages else {}
                return 200, counts, self.comments[page * size - size :][:size]
            case "POST", ["pulls", "7", "comments"]:
                return self.created(self.add(self.login, body["body"]))
            case "PATCH", ["pulls", "comments", number] if number.isdecimal():
                comment = self.comments[int(number) - 1000]
                if comment["user"]["login"] != self.login and not self.may_edit_others:
                    return forbidden
                comment.update(body)
                return 200, {}, None
        return 404, {}, {"message": "Not Found"}


@contextmanager
def serving(kind):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            status, headers, answer = forge.receive(self.command, self.path, self.headers["Authorization"], body)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

        do_GET = do_POST = do_PATCH = serve  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        forge = kind(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield forge
        server.shutdown()


@pytest.fixture
def github():
    with serving(GitHub) as forge:
        yield forge


@pytest.fixture
def gitcode():
    with serving(GitCode) as forge:
        yield forge


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("time.sleep", seconds.append)
    return seconds
