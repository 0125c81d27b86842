"""What the Docker SDK leaves to its caller, against a stand-in for the daemon."""

import json
import shutil
import ssl
import struct
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import pytest

from ci_runner.container.engine import Engine
from ci_runner.container.sandbox import sandbox
from ci_runner.domain.errors import MachineError


class Daemon(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        self.server.queries.append(dict(parse_qsl(address.query)))
        match address.path.split("/")[2:]:
            case ["images", "runner", "json"] | ["containers", "create"] | ["containers", "1", "json"]:
                self.answer(200, {"Id": "1"})
            case ["images", _, "json"] | ["containers", _, "json"]:
                self.answer(404, {"message": "No such image"})
            case ["images", "create"] | ["build"]:
                self.stream()
            case ["containers", "1", "attach"]:
                self.wfile.write(b"HTTP/1.1 101 UPGRADED\r\n\r\n")
                line = self.rfile.readline().upper() + b"\n"
                self.wfile.write(struct.pack(">BxxxL", 1, len(line)) + line)
                self.rfile.read()
                self.close_connection = True
            case _:
                self.answer(200, {"ApiVersion": "1.41"})

    def answer(self, status, value):
        self.send_response(status)
        self.send_header("Content-Length", len(body := json.dumps(value).encode()))
        self.end_headers()
        self.wfile.write(body)

    def stream(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
        self.wfile.write(self.server.stream)
        self.close_connection = True

    do_GET = do_POST = do_DELETE = serve  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch, tmp_path):
    @contextmanager
    def start(certificates=None):
        with ThreadingHTTPServer(("127.0.0.1", 0), Daemon) as server:
            failure = json.dumps({"error": "no space left", "errorDetail": {"message": "no space left"}}).encode()
            server.queries, server.stream = [], b"%x\r\n%s\r\n0\r\n\r\n" % (len(failure), failure)
            for name in ("DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
                monkeypatch.delenv(name, raising=False)
            if certificates:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(certificates / "cert.pem", certificates / "key.pem")
                server.socket = context.wrap_socket(server.socket, server_side=True)
                monkeypatch.setenv("DOCKER_CERT_PATH", str(certificates))
                monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
            monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
            monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
            monkeypatch.setenv("no_proxy", "127.0.0.1")
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield server
            server.shutdown()

    return start


@pytest.mark.parametrize(("breaks_off", "words"), [(False, "no space left"), (True, "Connection broken")])
def test_a_pull_that_fails_midway_names_its_cause(serve, breaks_off, words):
    with serve() as daemon, pytest.raises(MachineError, match=f"cannot pull the image other: .*{words}"):
        daemon.stream = daemon.stream[:20] if breaks_off else daemon.stream
        Engine().obtain("other", print)


@pytest.mark.filterwarnings("ignore:docker-credential")
def test_a_missing_credential_helper_is_named(serve, tmp_path):
    (tmp_path / "config.json").write_text('{"credsStore": "absent"}')
    with serve(), pytest.raises(MachineError, match="docker-credential-absent"):
        Engine().extended("runner", ["scipy"], print)


def test_a_layer_of_packages_is_built_with_the_machines_mirror_and_proxy(serve, monkeypatch):
    machine = {"PIP_INDEX_URL": "https://mirror.invalid/simple", "https_proxy": "http://proxy.invalid"}
    for name, value in machine.items():
        monkeypatch.setenv(name, value)
    with serve() as daemon, pytest.raises(MachineError, match="no space left"):
        Engine().extended("runner", ["scipy"], print)
    assert machine.items() <= json.loads(daemon.queries[-1].get("buildargs", "{}")).items()


def test_the_last_answer_arrives_from_a_daemon_behind_tls(serve, need, tmp_path):
    subject = ("-subj", "/CN=daemon", "-addext", "subjectAltName=IP:127.0.0.1")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem")
    openssl = need(shutil.which("openssl"), "openssl")
    subprocess.run([openssl, "req", "-x509", *key, *subject, "-out", "cert.pem"], cwd=tmp_path, check=True)
    shutil.copy(tmp_path / "cert.pem", tmp_path / "ca.pem")
    polls = count()
    with serve(tmp_path):
        box = sandbox((), (), tmp_path / "layer", {}, {})
        assert list(Engine().converse("runner", (), box, b"hello", lambda: next(polls) > 100)) == [b"HELLO"]
