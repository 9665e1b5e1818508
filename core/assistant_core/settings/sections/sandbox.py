"""The bounds of `run_python` and `run_shell`."""

from pydantic import Field, PositiveFloat, PositiveInt

from assistant_core.settings.sections.section import Section


class Sandbox(Section):
    python_seconds: PositiveFloat = Field(10, description="How long run_python may compute")
    python_megabytes: PositiveInt = Field(512, description="How much memory run_python may use")
    confine: bool = Field(True, description="Confine run_shell with bubblewrap or sandbox-exec, where present")
    network: bool = Field(False, description="Whether a confined command may use the network")
    writable: list[str] = Field([], description="Folders that a confined command may change, besides the working one")
