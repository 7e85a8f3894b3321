"""Instructions that the agent loads when it needs them."""

from collections.abc import Sequence
from typing import Any, ClassVar


class Skill:
    """Subclass this and set `name`, `description` and `instructions`."""

    #: What the model passes to `load_skill`.
    name: ClassVar[str] = ""
    #: The skill's line in the menu, and the model's only cue to load it.
    description: ClassVar[str] = ""
    #: The body, dedented and stripped. It may be a property, or set in `__init__`, to use `config()`.
    instructions: str = ""
    #: The project does not start unless it has these tools.
    tools_required: ClassVar[Sequence[str]] = ()
    #: Carried with the skill, and not shown to the model.
    examples: ClassVar[Sequence[Any]] = ()
