"""What every command that runs a pipeline has in common."""

import uuid
from dataclasses import KW_ONLY, dataclass, field

from tsheg.formats.staging import STAGING


@dataclass(frozen=True)
class Launchable:
    command: str
    """`build`, `mine` or `tokenize`."""
    inputs: tuple[str, ...]
    output: str
    _: KW_ONLY
    device: str = "auto"
    overwrite: bool = False
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def work_folder(self) -> str:
        return f"{self.output}/{STAGING}/parts"

    def other_paths(self) -> list[str | None]:
        """What else the workers open, such as models. None stands for a shipped one."""
        raise NotImplementedError
