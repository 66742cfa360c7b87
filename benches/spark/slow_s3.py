"""An S3 server on loopback, behind a proxy that delays and counts its requests.

moto copies a whole object to serve any range of it, one request at a time, which can take longer than the delay. So the
proxy keeps its answers, and a request that comes again costs just the delay and the transfer.
"""

import socket
import socketserver
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

HOST = "127.0.0.1"
BUCKET = "tables"
PIECE = 1 << 20


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream: int, delay: float) -> None:
        super().__init__((HOST, 0), Relay)
        self.upstream, self.delay = upstream, delay
        self.requests = self.sent = 0
        self.answers: dict[tuple[str, str, str], bytes] = {}
        self.lock = threading.Lock()


class Relay(socketserver.StreamRequestHandler):
    """One connection, whose requests have no bodies."""

    server: Proxy
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            while line := self.rfile.readline().decode():
                method, target, _ = line.split()
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                self.forward(method, target, dict(header.split(": ", 1) for header in lines))

    def forward(self, method: str, target: str, headers: dict[str, str]) -> None:
        with self.server.lock:
            self.server.requests += 1
        time.sleep(self.server.delay)
        key = (method, target, headers.get("Range", ""))
        if key not in self.server.answers:
            self.server.answers[key] = self.ask(method, target, headers)
        answer = memoryview(self.server.answers[key])
        for start in range(0, len(answer), PIECE):
            with self.server.lock:
                self.server.sent += len(answer[start : start + PIECE])
            self.wfile.write(answer[start : start + PIECE])

    def ask(self, method: str, target: str, headers: dict[str, str]) -> bytes:
        with closing(HTTPConnection(HOST, self.server.upstream)) as upstream:
            upstream.request(method, target, headers=headers)
            response = upstream.getresponse()
            kept = "".join(f"{name}: {value}\r\n" for name, value in response.getheaders() if name != "Connection")
            return f"HTTP/1.1 {response.status} {response.reason}\r\n{kept}\r\n".encode() + response.read()


def put(port: int, key: str, body: bytes) -> None:
    connection = HTTPConnection(HOST, port)
    connection.request("PUT", f"/{BUCKET}/{key}", body, {"Content-Type": "application/octet-stream"})
    if (status := connection.getresponse().status) != 200:
        raise RuntimeError(f"moto answered {status} to the upload of {key!r}")
    connection.close()


@contextmanager
def serve(folder: Path, delay: float) -> Iterator[Proxy]:
    """Serves the folder's Parquet files from the bucket."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "--host", HOST, "--port", str(port)]
    moto = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while True:
            with suppress(ConnectionRefusedError):
                put(port, "", b"")
                break
            if moto.poll() is not None:
                raise SystemExit("moto did not start: pip install 'moto[s3]' flask flask-cors")
            time.sleep(0.1)
        for file in folder.glob("*/*.parquet"):
            put(port, file.relative_to(folder).as_posix(), file.read_bytes())
        with Proxy(port, delay) as proxy:
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            yield proxy
            proxy.shutdown()
    finally:
        moto.kill()
        moto.wait()
