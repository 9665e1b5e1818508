"""The SMTP account that mail is sent from."""

from assistant_core.settings.section import Section


class Mail(Section):
    pass
