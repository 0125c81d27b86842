"""A stand-in for GitHub's API on the loopback interface. It enforces the size limits of the real one."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

BOT = {"login": "github-actions[bot]", "type": "Bot"}


class GitHub:
    token = "dummy-token-for-tests"

    def __init__(self, url):
        self.url = url
        self.user = BOT
        self.comments, self.checks, self.pulls, self.requests = [], [], [], []
        self.refusals = []
        """Answers for the next requests: (status, headers, message)."""
        self.read_only = False
        self.loses_an_answer = False

    def answer(self, method, path, query, body):
        self.requests.append((method, path))
        if self.refusals:
            status, headers, message = self.refusals.pop(0)
            return status, headers, {"message": message}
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
                lost, self.loses_an_answer = self.loses_an_answer, False
                return 502 if lost else 201, {}, self.comments[-1]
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


@pytest.fixture
def github():
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            address = urlsplit(self.path)
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            status, headers, answer = 401, {}, {"message": "Bad credentials"}
            if self.headers["Authorization"] == f"Bearer {api.token}":
                path = address.path.removeprefix("/api/v3")
                status, headers, answer = api.answer(self.command, path, dict(parse_qsl(address.query)), body)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_GET = do_POST = do_PATCH = serve  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        api = GitHub(f"http://127.0.0.1:{server.server_port}/api/v3")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield api
        server.shutdown()
