"""A TCP port that answers nothing, like one on a host that is down."""

import socket

from framework.node import Node


def silent_port(node: Node, address: str, port: int = 0) -> int:
    """The kernel drops each SYN while a listener's queue is full."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    listener, filler = (node.open_socket(family, socket.SOCK_STREAM) for _ in range(2))
    listener.bind((address, port))
    listener.listen(0)
    filler.connect(listener.getsockname())
    return int(listener.getsockname()[1])
