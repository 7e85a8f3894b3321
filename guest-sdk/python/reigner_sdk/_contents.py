"""Finds what a plugin's module defines, which decides what its component exports."""

import difflib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Generic, TypeVar

from . import hooks
from .documents import Container, Loader
from .errors import ContractError
from .extractors import Extractor
from .ocr import OcrEngine
from .skills import Skill
from .tools import spec_of

T = TypeVar("T")


@dataclass(frozen=True)
class Part(Generic[T]):
    """A subclass that the module holds, or an instance that it made itself."""

    kind: type[T]
    made: T | None = None

    def instance(self) -> T:
        """Made during the call, so that `__init__` can read `config()`."""
        return self.kind() if self.made is None else self.made

    def attribute(self, name: str) -> Any:
        return getattr(self.kind if self.made is None else self.made, name)


@dataclass(frozen=True)
class Contents:
    tools: dict[str, Callable[..., Any]]
    skills: dict[str, Part[Skill]]
    hooks: Part[hooks.Plugin] | None
    loader: Part[Loader] | None
    extractor: Part[Extractor] | None
    container: Part[Container] | None
    ocr: Part[OcrEngine] | None

    @property
    def exports(self) -> list[str]:
        """Each field is named for its interface in `wit/`."""
        return [name for name, value in vars(self).items() if value]


def contents_of(module: ModuleType) -> Contents:
    """Reads the module's public names, whether it defined or imported them."""
    values = list({id(value): value for name, value in vars(module).items() if name[0] != "_"}.values())
    contents = Contents(
        tools=_by_name("tools", [(spec.name, value) for value in values if (spec := spec_of(value))]),
        skills=_by_name("skills", [(_skill_name(part), part) for part in _parts(values, Skill)]),
        hooks=_only(values, hooks.Plugin),
        loader=_only(values, Loader),  # type: ignore[type-abstract]
        extractor=_only(values, Extractor),  # type: ignore[type-abstract]
        container=_only(values, Container),  # type: ignore[type-abstract]
        ocr=_only(values, OcrEngine),  # type: ignore[type-abstract]
    )
    if contents.hooks:
        _check_hooks(contents.hooks.kind)
    if contents.loader and not _is_names(contents.loader.attribute("extensions"), at_least=1):
        raise ContractError(f'{contents.loader.kind.__name__} needs `extensions`, a list such as ["notes"]')
    if not contents.exports:
        raise ContractError(
            "there is nothing to export. Define a @tool, or a subclass of Skill, Plugin, Loader or Extractor"
        )
    return contents


def _parts(values: list[object], base: type[T]) -> list[Part[T]]:
    """A class is left out if it is there only to be subclassed or instantiated."""
    made = [Part(type(value), value) for value in values if isinstance(value, base)]
    kinds = [
        value
        for value in values
        if inspect.isclass(value)
        and issubclass(value, base)
        and not value.__module__.startswith("reigner_sdk.")
    ]
    parts = list(made)
    for kind in kinds:
        extended = any(other is not kind and issubclass(other, kind) for other in kinds)
        named_skill = base is Skill and "name" in vars(kind)
        if any(isinstance(part.made, kind) for part in made) or (extended and not named_skill):
            continue
        if missing := sorted(getattr(kind, "__abstractmethods__", ())):
            raise ContractError(f"{kind.__name__} must define `{missing[0]}`")
        try:
            inspect.signature(kind).bind()
        except TypeError:
            raise ContractError(
                f"{kind.__name__} needs arguments. Read them from `config()`, or make an instance of it"
            ) from None
        parts.append(Part(kind))
    return parts


def _only(values: list[object], base: type[T]) -> Part[T] | None:
    parts = _parts(values, base)
    if len(parts) > 1:
        names = " and ".join(part.kind.__name__ for part in parts)
        raise ContractError(
            f"a component has one {base.__name__}, but found {names}. Merge them, or build two"
        )
    return parts[0] if parts else None


def _by_name(what: str, named: list[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, value in named:
        if name in found:
            raise ContractError(f"two {what} are named `{name}`. Rename one")
        found[name] = value
    return found


def _skill_name(skill: Part[Skill]) -> str:
    for field in ("name", "description"):
        if not (isinstance(text := skill.attribute(field), str) and text.strip()):
            raise ContractError(f"{skill.kind.__name__} needs a `{field}`")
    if not skill.attribute("instructions") and skill.kind.__init__ is object.__init__:
        raise ContractError(f"{skill.kind.__name__} needs `instructions`")
    if not _is_names(skill.attribute("tools_required"), at_least=0):
        raise ContractError(f"`tools_required` of {skill.kind.__name__} must be a list of names")
    return str(skill.attribute("name"))


def _is_names(value: object, *, at_least: int) -> bool:
    if not isinstance(value, list | tuple | set | frozenset):
        return False
    return len(value) >= at_least and all(isinstance(name, str) for name in value)


def _check_hooks(kind: type[hooks.Plugin]) -> None:
    # A guard that is silently never called is worse than one that does not build.
    for name in set(dir(kind)) - set(hooks.POINTS):
        meant = difflib.get_close_matches(name, hooks.POINTS, n=1, cutoff=0.85)
        if meant and not name.startswith("_") and meant[0] not in hooks.subscriptions(kind):
            raise ContractError(f"`{kind.__name__}.{name}` is not a hook. Did you mean `{meant[0]}`?")
    if not hooks.subscriptions(kind):
        raise ContractError(f"{kind.__name__} overrides no hook. The hooks are {', '.join(hooks.POINTS)}")
