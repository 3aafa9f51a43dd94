import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reader_core.errors import InputError
from reader_core.text.downloads import Download, fetch

CONTENT = b"Ann met Bob." * 20_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = {"/right": CONTENT, "/wrong": CONTENT.upper(), "/cut": CONTENT[:4]}.get(self.path)
        if self.path == "/dropping":
            self.send_a_little(int(self.headers["Range"].removeprefix("bytes=").rstrip("-")))
            return
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def send_a_little(self, first):
        if len(self.server.requests) in self.server.outage:
            self.send_error(503)
            return
        self.send_response(206)
        self.send_header("Content-Length", str(len(CONTENT) - first))
        self.end_headers()
        self.wfile.write(CONTENT[first : first + 70_000])


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("reader_core.text.downloads.PAUSES", (0, 0))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.outage = [], ()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def published(port, route):
    return Download("dev.json", f"http://127.0.0.1:{port}/{route}", SHA256)


def test_a_file_is_fetched_once(server, tmp_path):
    for _ in range(2):
        path = fetch(published(server.server_port, "right"), tmp_path / "new")
        assert (path, path.read_bytes()) == (tmp_path / "new" / "dev.json", CONTENT)
    assert server.requests == ["/right"]


def test_another_file_of_that_name_is_refused_and_kept(server, tmp_path):
    (tmp_path / "dev.json").write_bytes(b"mine")
    with pytest.raises(InputError, match="already there, but its SHA-256 is wrong"):
        fetch(published(server.server_port, "right"), tmp_path)
    assert (tmp_path / "dev.json").read_bytes() == b"mine"
    assert server.requests == []


@pytest.mark.parametrize(
    ("route", "cause"), [("absent", "404"), ("wrong", "wrong SHA-256"), ("cut", "IncompleteRead")]
)
def test_a_failure_says_what_to_get_and_where_to_put_it(server, tmp_path, route, cause):
    download = published(server.server_port, route)
    with pytest.raises(InputError, match=rf"\Adev\.json .*{cause}.*\Z") as raised:
        fetch(download, tmp_path)
    assert f"get it from {download.url} and put it at {tmp_path / 'dev.json'}" in str(raised.value)
    assert not (tmp_path / "dev.json").exists()


def test_a_download_goes_on_after_dropped_connections_and_after_giving_up(server, tmp_path):
    download, server.outage = published(server.server_port, "dropping"), (3, 4)
    with pytest.raises(InputError, match=r"503.*goes on from its first 1\d\d,\d+ bytes"):
        fetch(download, tmp_path)
    assert fetch(download, tmp_path).read_bytes() == CONTENT
    assert len(server.requests) == 6 and not list(tmp_path.glob("*.part"))


def test_a_refused_connection_is_named(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"could not be fetched \(Connection refused\)"):
            fetch(published(not_listening.getsockname()[1], "right"), tmp_path)
