"""A model server on loopback that plays a script, and refuses the histories that real servers refuse."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


@dataclass
class Plain:
    """A reply that is one body and no stream."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def call(name, id=None, index=0, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return chunk(tool_calls=[{"index": index, "id": id or f"call_{index}", "type": "function", "function": function}])


def reply(*steps, finish="stop"):
    """A step is text, an event (dict), raw bytes, a pause in seconds, an Event to wait for, or HANG_UP."""
    events = [chunk(content=step) if isinstance(step, str) else step for step in steps]
    usage = {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
    return [*events, chunk(finish), usage, b"data: [DONE]\n\n"]


def calls(*wanted):
    """A reply of calls, each given as (name, arguments)."""
    events = [call(name, index=at) for at, (name, _) in enumerate(wanted)]
    for event, (_, arguments) in zip(events, wanted, strict=True):
        event["choices"][0]["delta"]["tool_calls"][0]["function"]["arguments"] = json.dumps(arguments)
    return reply(*events, finish="tool_calls")


def refusal(message, status=400, headers=None, **fields):
    return Plain({"error": {"message": message, **fields}}, status, headers or {})


def results_in(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def history_fault(messages):
    open_calls, previous = [], None
    for at, message in enumerate(messages):
        role = message["role"]
        if role == "tool":
            if not open_calls or message["tool_call_id"] != open_calls.pop(0):
                return "a result is out of order or answers no call"
        elif open_calls:
            return "a call has no result"
        elif (role == "system" and at) or (role == "user" and previous in ("user", "tool")):
            return f"{role} cannot follow {previous}"
        if not message.get("content") and not message.get("tool_calls"):
            return "a message is empty"
        for made in message.get("tool_calls", []):
            if made["id"] in open_calls or not isinstance(json.loads(made["function"]["arguments"]), dict):
                return "a call is malformed"
            open_calls.append(made["id"])
        previous = role
    return "a call has no result" if open_calls else None


class LoopbackServer(ThreadingHTTPServer):
    """Serves for the length of a `with` block."""

    daemon_threads = True
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may leave at any point
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ModelServer(LoopbackServer):
    """Gives the replies of `script` in turn, the last one from then on. A reply may be a function of the request."""

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.pages = {"/v1/models": {"data": [{"id": "scripted", "max_model_len": 128_000}]}}  # answers to GET
        self.requests, self.headers, self.paths = [], [], []
        self.play(*script)

    def play(self, *script):
        self._script = [reply(step) if isinstance(step, str) else step for step in script or ["Hello."]]

    def next_reply(self, body):
        step = self._script.pop(0) if len(self._script) > 1 else self._script[0]
        step = step(body) if callable(step) else step
        return reply(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(refusal("no such page", 404) if page is None else page if isinstance(page, Plain) else Plain(page))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.server.paths.append(self.path)
        fault = history_fault(body.get("messages", []))
        self._send(refusal(f"Invalid history: {fault}") if fault else self.server.next_reply(body))

    def _send(self, answer):
        if isinstance(answer, Plain):
            data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
            self._head(
                answer.status, {"content-type": "application/json", "content-length": len(data), **answer.headers}
            )
            self.wfile.write(data)
            return
        self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for step in answer:
            if step is HANG_UP:
                self.close_connection = True
                return
            if isinstance(step, threading.Event):
                step.wait(60)
            elif isinstance(step, int | float):
                time.sleep(step)
            else:
                data = step if isinstance(step, bytes) else f"data: {json.dumps(step)}\n\n".encode()
                self.wfile.write(f"{len(data):x}\r\n".encode() + data + b"\r\n")
        self.wfile.write(b"0\r\n\r\n")

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
