import json
import re
import socket

import psutil

ROUTE = "/v1/token-embeddings"


LIMITS = {
    "max_body_bytes": 5000,
    "max_texts": 4,
    "max_text_tokens": 20,
    "max_request_tokens": 50,
    "max_reply_bytes": 30_000,
    "max_concurrent_requests": 2,
}


def metric(client, name):
    found = re.search(f"^{re.escape(name)} (.+)$", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0.0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def connect(client):
    return socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)


def half_sent(client, body, path="/embed"):
    """A connection whose request lacks its last byte."""
    content = json.dumps(body).encode()
    connection = connect(client)
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer s3cret\r\n"
    connection.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content[:-1])
    return connection
