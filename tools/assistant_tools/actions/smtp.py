"""Hands a message to the user's SMTP server, at most once."""

import hashlib
import smtplib
import ssl
from contextlib import ExitStack, closing, suppress
from email.message import EmailMessage

from assistant_core import Context, Result, ToolError
from assistant_core.network import is_loopback
from assistant_core.settings.schema import Settings
from assistant_tools.actions.letter import preview

PATIENCE = 30  # seconds, for each of the server's replies
HOLD = 600  # seconds in which a message that may have gone out is not sent again
DO_NOT_REPEAT = "Do not send it again: tell the user to check whether it arrived."


def send(context: Context, message: EmailMessage) -> Result:
    store = context.agent.store
    fingerprint = hashlib.sha256(preview(message).encode()).hexdigest()
    if store.get("mail in doubt", fingerprint):
        raise ToolError(f"This very message may have gone out a moment ago. {DO_NOT_REPEAT}")
    with closing(connect(context.settings)) as server:
        store.put("mail in doubt", fingerprint, True, seconds=HOLD)  # beforehand, so that a crash counts too
        try:
            refused = server.send_message(message)
        except (smtplib.SMTPRecipientsRefused, smtplib.SMTPResponseException, smtplib.SMTPNotSupportedError) as error:
            store.delete("mail in doubt", fingerprint)
            raise ToolError(f"Not sent: the server refused it. {_said(error)}") from None
        except OSError as error:
            raise ToolError(f"The connection broke ({error}), and it may have been sent. {DO_NOT_REPEAT}") from None
        store.delete("mail in doubt", fingerprint)
        with suppress(OSError):
            server.quit()

    everyone = (address.addr_spec for name in ("To", "Cc") if name in message for address in message[name].addresses)
    report = f'Sent "{message["Subject"]}" to {", ".join(each for each in everyone if each not in refused)}.'
    return Result(f"{report} Not sent to {_refusals(refused)}" if refused else report)


def connect(settings: Settings) -> smtplib.SMTP:
    account = settings.mail
    host, port = account.host or "", account.port or (465 if account.security == "tls" else 587)
    security = account.security or ("tls" if port == 465 else "starttls")
    may_be_plain = not account.security and is_loopback(f"//[{host}]" if ":" in host else f"//{host}")
    with ExitStack() as on_failure:
        try:
            tls = ssl.create_default_context(cafile=settings.ca_bundle)
            # The name given in the greeting would otherwise be this machine's, after a slow look-up.
            if security == "tls":
                server: smtplib.SMTP = smtplib.SMTP_SSL(host, port, "[127.0.0.1]", timeout=PATIENCE, context=tls)
            else:
                server = smtplib.SMTP(host, port, "[127.0.0.1]", timeout=PATIENCE)
            on_failure.callback(server.close)
            server.ehlo_or_helo_if_needed()
            if security == "starttls" and server.has_extn("starttls"):
                server.starttls(context=tls)
            elif security == "starttls" and not may_be_plain:
                raise ToolError(f"Not sent: {host}:{port} offers no encryption. Check mail.port and mail.security.")
            if account.password:
                server.login(account.user or account.sender or "", account.password.get_secret_value())
        except smtplib.SMTPAuthenticationError as error:
            advice = "Check mail.user and mail.password; Gmail, QQ and 163 need an app password or authorisation code."
            raise ToolError(f"Not sent: {host} refused the login. {_said(error)} {advice}") from None
        except (OSError, UnicodeError) as error:
            advice = "Check mail.host, mail.port and mail.security."
            raise ToolError(f"Not sent: no session with {host}:{port}. {_said(error)} {advice}") from None
        on_failure.pop_all()
    return server


def _said(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return _refusals(error.recipients)
    if isinstance(error, smtplib.SMTPResponseException):
        return f"{_reply(error.smtp_code, error.smtp_error)}."
    return f"{str(error).rstrip('.')}."


def _refusals(refused: dict[str, tuple[int, bytes]]) -> str:
    return "; ".join(f"{address}: {_reply(*reply)}" for address, reply in refused.items()) + "."


def _reply(code: int, text: bytes | str) -> str:
    return f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"
