"""Makes a mail message of the model's arguments, such that none of them can add a header or a recipient."""

import mimetypes
import re
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

from assistant_core import Context, ToolError

MOST_RECIPIENTS = 50
LARGEST_MB = 25
_ADDRESS = r"[A-Za-z0-9_'+=&#~-]+(?:\.[A-Za-z0-9_'+=&#~-]+)*@[\w-]+(?:\.[\w-]+)*"
_RECIPIENT = re.compile(rf'\s*(?:(?:"[^"\r\n]*" *|[^<>"@,;\r\n]*)<({_ADDRESS})>|({_ADDRESS}))\s*(?:[,;，；、]|$)')


def recipients(text: str) -> list[str]:
    """The bare addresses in a list. Names are dropped, since one could pass for another address in the preview."""
    found: list[str] = []
    rest = text.strip(" ,;")
    while rest and len(found) <= MOST_RECIPIENTS:
        if not (match := _RECIPIENT.match(rest)):
            raise ToolError(f"{rest!r} is not an email address. Write name@example.com, or ask the user for it.")
        name, _, domain = (match[1] or match[2]).rpartition("@")
        try:
            found.append(f"{name}@{domain.encode('idna').decode().lower()}")
        except UnicodeError:
            raise ToolError(f"{domain!r} is not a valid domain.") from None
        rest = rest[match.end() :].lstrip(" ,;")
    if len(found) > MOST_RECIPIENTS:
        raise ToolError(f"One message can have at most {MOST_RECIPIENTS} recipients.")
    return list(dict.fromkeys(found))


def compose(context: Context, to: str, subject: str, body: str, cc: str, attachments: list[str]) -> EmailMessage:
    account, mask = context.settings.mail, context.agent.secrets.mask
    sender = account.sender or account.user or ""
    if "@" not in (address := parseaddr(sender)[1]):
        raise ToolError("There is no address to send from. The user has to set mail.sender (or SMTP_FROM).")
    if not recipients(to):
        raise ToolError("Say whom the message is to, as name@example.com.")
    message = EmailMessage()
    message["From"], message["To"] = sender, ", ".join(recipients(to))
    if copies := recipients(cc):
        message["Cc"] = ", ".join(copies)
    # `=?` starts an encoded word, which the library would decode, line breaks and all.
    message["Subject"] = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", mask(subject)).split()).replace("=?", "= ?")
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=address.rpartition("@")[2])
    message.set_content(mask(body), cte="quoted-printable" if body.isascii() else "base64")
    _attach(context, message, attachments)
    return message


def preview(message: EmailMessage) -> str:
    lines = [f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Subject") if name in message]
    for part in message.iter_attachments():
        lines.append(f"Attached: {part.get_filename()} ({len(part.get_payload(decode=True)):,} bytes)")
    body = message.get_body()
    return "\n".join([*lines, "", body.get_content().rstrip() if body else ""])


def _attach(context: Context, message: EmailMessage, names: list[str]) -> None:
    paths = [context.path(name) for name in names]
    if missing := [name for name, path in zip(names, paths, strict=True) if not path.is_file()]:
        raise ToolError(f"There is no file {missing[0]} to attach, so nothing was sent.")
    if sum(path.stat().st_size for path in paths) > LARGEST_MB * 1_000_000:
        raise ToolError(f"The attachments come to over {LARGEST_MB} MB, so nothing was sent.")
    for path in paths:
        kind, packing = mimetypes.guess_type(path.name)
        is_plain = kind and not packing and not kind.startswith(("message/", "multipart/"))
        main, _, sub = (kind if kind and is_plain else "application/octet-stream").partition("/")
        message.add_attachment(path.read_bytes(), maintype=main, subtype=sub, filename=" ".join(path.name.split()))
