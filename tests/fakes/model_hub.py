"""A model hub on loopback, which the real client downloads the teacher from."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEIGHTS = bytes(range(256)) * 16_000
HALF = len(WEIGHTS) // 2


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _head(self):
        name = self.path.rsplit("/", 1)[1]
        content = WEIGHTS if name == "model.safetensors" else b"{}"
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_HEAD(self):
        self._head()

    def do_GET(self):
        if self.server.is_cut:
            self.send_error(403)
            return
        content = self._head()
        with suppress(ConnectionError):
            self.wfile.write(content[:HALF])
            if content is WEIGHTS:
                self.server.go_on.wait()
                if not self.server.is_cut:
                    self.wfile.write(content[HALF:])


@contextmanager
def fake_hub(monkeypatch, cache):
    """The weights stop half way until `go_on` is set. With `is_cut`, the rest never comes."""
    from huggingface_hub import constants

    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.go_on = threading.Event()
    server.is_cut = False
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(cache))
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "120")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    yield server
    server.go_on.set()
    server.shutdown()
    server.server_close()
