"""Loaded by the tests and every Python process that they start: reaching beyond loopback ends the process first."""

import os
import sys

_LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")


def _refuse_other_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in _LOOPBACK:
        # Libraries catch an exception here and retry.
        os.write(2, f"a test tried to contact {host}\n".encode())
        os._exit(99)


sys.addaudithook(_refuse_other_hosts)
