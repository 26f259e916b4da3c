"""A web server on the loopback address that also answers as much of S3 as reading needs."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote
from xml.sax.saxutils import escape

MODIFIED = "Thu, 01 Jan 2026 00:00:00 GMT"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        target, asked = self.server.folder / unquote(path).lstrip("/"), parse_qs(query)
        if "private" in path:  # Real stores also repeat the request in their refusal.
            self.answer(403, f"<Error>{self.path} {self.headers}</Error>".encode())
        elif "list-type" in asked:
            self.answer(200, listing(target, asked.get("prefix", [""])[0]))
        elif not target.is_file():
            self.answer(404, self.path.encode())
        elif "Range" in self.headers and self.server.ranges:
            self.answer_range(target.read_bytes())
        else:
            self.answer(200, target.read_bytes())

    do_HEAD = do_GET

    def answer_range(self, content):
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        size = len(content)
        start = int(first) if first else max(0, size - int(last))
        stop = min(size, int(last) + 1) if first and last else size
        self.answer(206, content[start:stop], {"Content-Range": f"bytes {start}-{stop - 1}/{size}"})

    def answer(self, status, body, headers=()):
        self.send_response(status)
        usual = {"Content-Length": len(body), "Last-Modified": MODIFIED, "ETag": '"1"'}
        for name, value in (usual | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def listing(bucket, prefix):
    files = {str(path.relative_to(bucket)): path for path in bucket.rglob("*") if path.is_file()}
    entries = [
        f"<Contents><Key>{escape(key)}</Key><Size>{path.stat().st_size}</Size>"
        "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
        for key, path in sorted(files.items())
        if key.startswith(prefix)
    ]
    return f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode()


@contextlib.contextmanager
def serving(folder):
    """The server, and the environment that keeps every request on it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.requests, server.ranges = folder, [], True
        server.host = f"127.0.0.1:{server.server_port}"
        environment = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_METADATA_ENDPOINT": f"http://{server.host}",
            "AWS_ENDPOINT_URL": f"http://{server.host}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy-SECRET-id",
            "AWS_SECRET_ACCESS_KEY": "dummy-SECRET-key",
            "AWS_SESSION_TOKEN": "dummy-SECRET-token",
            "AWS_CONFIG_FILE": str(folder / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server, environment
        finally:
            server.shutdown()
