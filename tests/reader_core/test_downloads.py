import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reader_core.errors import InputError
from reader_core.files.downloads import Download, fetch

CONTENT = b"Ann met Bob." * 20_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/scripted":
            self.send_scripted(int(self.headers["Range"].removeprefix("bytes=").rstrip("-")))
            return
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

    def send_scripted(self, first):
        self.server.firsts.append(first)
        status, headers, body = (self.server.script or [rest]).pop(0)(first)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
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
    monkeypatch.setattr("reader_core.files.downloads.PAUSES", (0, 0))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.outage, server.firsts = [], (), []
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


def rest(first, most=10**9):
    body = CONTENT[first : first + most]
    where = f"bytes {first}-{first + len(body) - 1}/{len(CONTENT)}"
    return 206, {"Content-Range": where, "Content-Length": len(body)}, body


def short(first):
    return rest(first, 70_000)


def reply(status, body=b"", **headers):
    return lambda _: (status, {name.replace("_", "-"): x for name, x in headers.items()}, body)


SETBACKS = {
    "nothing new": reply(206),
    "another piece": lambda first: short(first + 10),
    "an earlier piece": lambda _: short(0),
    "busy": reply(503, Retry_After="soon"),
    "a portal": reply(200, b"Please sign in", Content_Type="text/html"),
    "a long page": reply(200, b"\n<!doctype html>" + b" " * 300_000, Content_Length=300_016),
    "a long page with no tag first": reply(200, b"Sign in " * 20_000, Content_Type="text/html"),
    "a portal in JSON": reply(200, b'{"captive": true}', Content_Length=17),
    "a portal by status": reply(511, b"<html>"),
    "all again, cut": reply(200, CONTENT[:66_000], Content_Length=len(CONTENT)),
    "all again, cut, with no length": reply(200, CONTENT[:66_000]),
}


@pytest.mark.parametrize("setback", SETBACKS)
def test_a_download_keeps_its_part_and_goes_on(server, tmp_path, setback):
    server.script = [short, SETBACKS[setback], short]
    assert fetch(published(server.server_port, "scripted"), tmp_path).read_bytes() == CONTENT
    assert server.firsts == [0, 70_000, 70_000, 140_000]


@pytest.mark.parametrize("length", [{}, {"Content_Length": len(CONTENT)}])
def test_a_server_that_knows_no_ranges_gives_the_whole_file(server, tmp_path, length):
    server.script = [short, reply(200, CONTENT, **length)]
    assert fetch(published(server.server_port, "scripted"), tmp_path).read_bytes() == CONTENT


def test_a_portal_that_stays_is_named_and_the_part_is_kept(server, tmp_path):
    server.script = [short] + [SETBACKS["a portal"]] * 3
    with pytest.raises(InputError, match=r"sign-in.*goes on from its first 70,000 bytes"):
        fetch(published(server.server_port, "scripted"), tmp_path)
    assert (tmp_path / "dev.json.part").read_bytes() == CONTENT[:70_000]


def test_a_busy_server_gets_the_time_that_it_asks_for(server, tmp_path, monkeypatch):
    monkeypatch.setattr("reader_core.files.downloads.time.sleep", (waits := []).append)
    server.script = [reply(503, Retry_After=90), short, reply(429, Retry_After=3600)]
    with pytest.raises(InputError, match=r"asks to wait 60 minutes.*first 70,000 bytes"):
        fetch(published(server.server_port, "scripted"), tmp_path)
    assert waits == [90]
