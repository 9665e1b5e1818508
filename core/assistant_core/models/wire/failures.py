"""Reads any server's way of failing as one `Failure`, and says what kind it is."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

Kind = Literal["billing", "key", "model", "overflow", "passing", "refused"]

_THROTTLED = r"#token-limit|PerMinute|per.minute|rate_limit_reached"
_BILLING = (
    r"insufficient_quota|exceeded_current_quota|Arrearage|credit balance|insufficient.(balance|credit)|余额不足"
    r'|"code": "?1113|billing_hard_limit|PerDay'
)
_OVERFLOW = (
    r"context.length.exceeded|maximum context length|exceeds? (the )?(available )?context|prompt is (too )?long"
    r"|exceeds the maximum number of tokens|reduce the length of the messages|exceeded model token limit"
    r"|range of input length|exceed_context_size|greater than the context length|context length of only"
    r'|context size has been exceeded|context_window_exceeded|"code": "?1261'
)
_WINDOW = (
    r'\bn_ctx"?: (\d+)|context length (?:is|of only) (\d+)|> (\d+)|allowed \((\d+)\)|with (\d+) maximum'
    r"|token limit: (\d+)|should be \[1, ?(\d+)\]|context size \((\d+)"
)
_LASTING = r"invalid_(request|argument|prompt)|bad.?request|content.filter|policy|moderation|data_inspection|permission"
_NO_SUCH_MODEL = (
    r"model_not_found|DeploymentNotFound|(unknown|invalid|no such) model|model\b.{0,80}(not found|not exist)"
)


class Failure(Exception):
    """`status` is None where no reply came. `body` is whatever the server sent."""

    def __init__(self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> None:
        error = _innermost(body)
        self.message = _message(error)
        super().__init__(self.message)
        self.details: dict[str, Any] = error if isinstance(error, dict) else {}
        self.text = json.dumps(error, ensure_ascii=False, default=str)  # what patterns are matched against
        self.status = self._true_status() if status == 200 else status
        self._headers = headers or {}

    def _true_status(self) -> int:
        """Of an error that came under 200, which may carry the status that it would have had."""
        codes = (str(self.details.get(field)) for field in ("code", "status", "status_code", "http_code"))
        usual = 404 if self.says("Unexpected endpoint") else 200  # LM Studio, at a base URL without /v1
        return next((int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code)), usual)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    @property
    def kind(self) -> Kind:
        if self._allowance:
            return "overflow"
        if self.status == 429 and self.says(_THROTTLED) and not self.says("PerDay"):
            return "passing"
        if self.status == 402 or self.says(_BILLING):
            return "billing"
        if self.status != 429 and (self.status == 413 or self.says(_OVERFLOW)):
            return "overflow"
        if self.status == 401 or self.says(r"authentication_error|invalid.api.key|API key not valid|API_KEY_INVALID"):
            return "key"
        if self.status in (200, 400, 404) and self.says(_NO_SUCH_MODEL):
            return "model"
        if self.says("tool_use_failed"):  # the model wrote a bad call, and may do better next time
            return "passing"
        if self.status == 200:
            return "refused" if self.says(_LASTING) else "passing"
        return "passing" if self.status in (None, 408, 409, 429) or (self.status or 0) >= 500 else "refused"

    @property
    def window(self) -> int | None:
        """The model's window, where an overflow error gives it."""
        found = None if self._allowance else re.search(_WINDOW, self.text, re.IGNORECASE)
        return int(found[found.lastindex or 0]) if found else None

    @property
    def token_limit(self) -> int | None:
        return self._allowance or self.window

    @property
    def _allowance(self) -> int | None:
        """The tokens allowed in a minute, when this one request is larger: waiting would never help."""
        found = re.search(r"Limit (\d+), Requested (\d+)", self.text)
        return int(found[1]) if found and int(found[2]) > int(found[1]) else None

    @property
    def retry_after(self) -> float | None:
        from email.utils import parsedate_to_datetime

        given = self._headers.get("retry-after", "")
        with suppress(ValueError):
            return float(self._headers.get("retry-after-ms", "")) / 1000
        with suppress(ValueError):
            return float(given)
        with suppress(ValueError):
            return parsedate_to_datetime(given).timestamp() - time.time()
        found = re.search(r'"retryDelay": "(\d+(\.\d+)?)s"', self.text)
        return float(found[1]) if found else None


class Unreachable(Failure):
    """No connection could be made."""


class NoReply(Failure):
    """The reply was empty or broke off, with no error to say why."""


def _innermost(body: Any) -> Any:
    if isinstance(body, list) and body:
        return _innermost(body[0])
    return _innermost(body["error"]) if isinstance(body, dict) and body.get("error") else body


def _message(error: Any) -> str:
    if isinstance(error, dict):
        metadata = error.get("metadata")
        cause = metadata.get("raw") if isinstance(metadata, dict) else None
        said = error.get("message") or error.get("detail") or error.get("msg") or error
        said = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
        error = f"{said}: {cause}" if cause else said
    text = str(error or "no reason given")
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        title = re.search(r"<title>(.*?)<", text, re.IGNORECASE | re.DOTALL)
        text = f"a web page ({title[1].strip()})" if title else "a web page"
    return " ".join(text.split())[:600].rstrip(".")
