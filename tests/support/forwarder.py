"""One address in front of several servers, as a DNS name or a proxy is."""

import socket
import threading
from contextlib import suppress


class Forwarder:
    """A connection stays with the port that was the `target` when it was made."""

    def __init__(self, target):
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._join, args=[client], daemon=True).start()

    def _join(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self.target)) as server:
            answers = threading.Thread(target=_copy, args=[server, client], daemon=True)
            answers.start()
            _copy(client, server)
            answers.join()


def _copy(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
