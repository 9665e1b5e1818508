import email
import email.policy
import socket
import ssl
from contextlib import ExitStack, suppress

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from hypothesis import given
from hypothesis import strategies as st

from assistant_cli.reports.checks import checks_for, outcomes
from assistant_core import ToolError
from assistant_tools.actions import TOOLS
from assistant_tools.actions.letter import recipients

LETTER = {"to": "ann@example.com", "subject": "会议", "body": "你好\n.\nBye"}
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


class Inbox:
    def __init__(self):
        self.received, self.hangs_up = [], False

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.SMTP)))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
def serve(inbox):
    """Starts an SMTP server, and gives the settings that lead to it."""
    with ExitStack() as stack:

        def start(**options):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            controller = Controller(inbox, "127.0.0.1", port, server_hostname="mail.test", **options)
            controller.start()
            stack.callback(controller.stop)
            return {"mail.host": "127.0.0.1", "mail.port": port, "mail.sender": "Me <me@example.com>"}

        yield start


def test_it_is_offered_only_when_configured(make_agent):
    for settings in ({}, {"mail.host": "127.0.0.1"}):
        agent = make_agent(TOOLS, **settings)
        assert ("send_email" in agent.tools.usable(agent)) == bool(settings)


async def test_what_is_previewed_is_what_arrives(act, serve, inbox, user, folder):
    (folder / "报告.csv").write_text("a,b\n")
    extras = {"to": ['"Lee, Ann" <ann@example.com>'], "cc": "bob@example.com", "attachments": "报告.csv"}
    result = await act("send_email", LETTER | extras, **serve())
    assert result.content == 'Sent "会议" to ann@example.com, bob@example.com.'
    assert user.questions[0].preview == (
        "From: Me <me@example.com>\nTo: ann@example.com\nCc: bob@example.com\nSubject: 会议\n"
        "Attached: 报告.csv (4 bytes)\n\n你好\n.\nBye"
    )
    [(envelope, message)] = inbox.received
    assert (envelope, message["Subject"]) == (["ann@example.com", "bob@example.com"], "会议")
    assert message.get_body().get_content().splitlines() == ["你好", ".", "Bye"]
    assert [part.get_content() for part in message.iter_attachments()] == ["a,b\n"]


@pytest.mark.parametrize("security", ["starttls", "tls"])
async def test_it_logs_in_over_verified_tls(act, serve, inbox, tmp_path, security):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    how = {"ssl_context": tls, "auth_require_tls": False} if security == "tls" else {"tls_context": tls}

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"right-password", handled=False)

    settings = serve(authenticator=check, auth_required=True, **how)
    settings |= {"mail.security": security, "mail.user": "me", "mail.password": "right-password"}
    assert "certificate verify failed" in (await act("send_email", LETTER, **settings)).content
    settings["ca_bundle"] = str(tmp_path / "ca.pem")
    wrong = await act("send_email", LETTER, **settings | {"mail.password": "wrong-password"})
    assert "refused the login" in wrong.content
    assert not (await act("send_email", LETTER, **settings)).is_error
    assert len(inbox.received) == 1


async def test_it_does_not_fall_back_to_plain_text(act, serve, inbox):
    result = await act("send_email", LETTER, **serve(), **{"mail.security": "starttls"})
    assert ("offers no encryption" in result.content, inbox.received) == (True, [])


@pytest.mark.parametrize("gap", ["\r\n", "\n", "\u2028", "=?utf-8?q?=0D=0A?="])
async def test_a_subject_adds_no_header(act, serve, inbox, gap):
    await act("send_email", LETTER | {"subject": f"Hi {gap}Bcc: eve@example.com"}, **serve())
    [(envelope, message)] = inbox.received
    assert (envelope, message["Bcc"]) == (["ann@example.com"], None)


@pytest.mark.parametrize(
    "change",
    [
        {"to": "ann@example.com\nBcc: eve@example.com"},
        {"to": "Ann"},
        {"to": "", "cc": "ann@example.com"},
        {"cc": "eve@example.org"},
        {"attachments": ["missing.pdf"]},
        {"attachments": ["pay.txt"]},
    ],
)
async def test_nothing_goes_out_if_any_part_is_wrong_or_denied(act, serve, inbox, folder, change):
    (folder / "pay.txt").touch()
    deny = ["send_email(*@example.org)", "read_file(pay.txt)"]
    assert (await act("send_email", LETTER | change, deny=deny, **serve())).is_error
    assert not inbox.received


async def test_refused_recipients_are_named(act, serve):
    settings = serve()
    partly = await act("send_email", LETTER | {"cc": "nobody@example.com"}, **settings)
    assert partly.content.endswith("to ann@example.com. Not sent to nobody@example.com: 550 No such user.")
    assert "Not sent" in (await act("send_email", LETTER | {"to": "nobody@example.com"}, **settings)).content


async def test_a_message_that_may_have_gone_out_is_not_sent_again(make_agent, serve, inbox):
    agent, inbox.hangs_up = make_agent(TOOLS, allow=["send_email"], **serve()), True
    for _ in range(2):
        assert "Do not send it again" in (await agent.call("send_email", LETTER)).content
    assert len(inbox.received) == 1


@given(st.lists(st.sampled_from(["a@b.c", "=?", "?=", "x", *'<>",;\n\r @:(.']), max_size=8).map("".join))
def test_the_mail_library_reads_the_same_recipients(text):
    with suppress(ToolError):
        found = recipients(text)
        header = email.policy.SMTP.header_factory("To", ", ".join(found))
        assert [address.addr_spec for address in header.addresses] == found


@pytest.mark.parametrize(("password", "verdict"), [("right", "ok"), ("wrong", "FAILED")])
async def test_doctor_logs_in_and_sends_nothing(make_agent, serve, inbox, password, verdict):
    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"right", handled=False)

    settings = serve(authenticator=authenticator, auth_require_tls=False)
    agent = make_agent(**settings, **{"mail.user": "me", "mail.password": password})
    mail = [check for check in checks_for(agent, online=True) if check.name == "Mail"]
    assert [found async for _, (found, _) in outcomes(mail)] == [verdict] and not inbox.received
