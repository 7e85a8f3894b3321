"""The interfaces, as the classes that componentize-py looks for."""

import functools
import inspect
import json
import logging
import sys
from collections.abc import Callable, Coroutine, Iterator
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

from .. import _backend, extractors, hooks, tools
from .._awaiting import settled
from .._contents import Contents, Part, contents_of
from .._failure import describe
from .._json import dumps
from ..documents import Block, Child, Document, Source
from ..errors import FailedError, InvalidInputError
from ..host import Context
from ..ocr import Picture, Word
from . import loop, wire
from .bindings import Err, Ok, exported, imported
from .imports import CASES, LogHandler, Sandbox

P = ParamSpec("P")
T = TypeVar("T")

# The host decides which levels to show. A plugin can still raise this one.
logging.root.setLevel(logging.DEBUG)
logging.getLogger("asyncio").setLevel(logging.WARNING)
# The interfaces that declare records of their own.
_WITH_TYPES = ("tools", "skills", "extractor", "container", "ocr")
# `load` sets these.
_contents: Contents
_wit: dict[str, Any] = {}
_documents: Any = None


def load() -> None:
    """Imports the plugin."""
    global _contents, _documents
    _contents = contents_of(import_module("plugin"))
    _wit.update({name: exported(name) for name in _WITH_TYPES if name in _contents.exports})
    _documents = imported("documents") if _contents.loader else None


def _export(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Connects the host, and turns any exception into a `failure`: uncaught, it would be a bare trap."""

    @functools.wraps(function)
    def export(*args: P.args, **kwargs: P.kwargs) -> T:
        if _backend.active is None:
            _backend.active = Sandbox()
            logging.root.addHandler(LogHandler())
        try:
            return loop.run(function(*args, **kwargs))
        except BaseException as error:
            case = next((case for kind, case in CASES.items() if isinstance(error, kind)), CASES[FailedError])
            raise Err(case(wire.text(describe(error)))) from None
        finally:
            sys.stdout.flush()
            sys.stderr.flush()

    return export


class Tools:
    @_export
    async def list_tools(self) -> list[Any]:
        specs = filter(None, map(tools.spec_of, _contents.tools.values()))
        return [
            _wit["tools"].Tool(
                spec.name,
                wire.text(spec.description),
                _json(spec.arguments.schema),
                bool(spec.readonly),
                _json(spec.options),
            )
            for spec in specs
        ]

    @_export
    async def call(self, name: str, args: str, context: str) -> str:
        return _json(await tools.call(_named(_contents.tools, name), json.loads(args), _context(context)))


class Skills:
    @_export
    async def list_skills(self) -> list[Any]:
        skills = {name: part.instance() for name, part in _contents.skills.items()}
        return [
            _wit["skills"].Skill(
                name,
                " ".join(wire.text(skill.description).split()),
                _texts(skill.tools_required),
                _json({"examples": skill.examples}),
            )
            for name, skill in skills.items()
        ]

    @_export
    async def instructions(self, name: str) -> str:
        return inspect.cleandoc(wire.text(_named(_contents.skills, name).instance().instructions)).strip()


class Hooks:
    @_export
    async def subscriptions(self) -> list[str]:
        # Through an instance, so that a config which `__init__` refuses stops the project at start-up.
        return hooks.subscriptions(type(_instance(_contents.hooks)))

    @_export
    async def handle(self, point: str, payload: str, context: str) -> str | None:
        reply = await hooks.handle(_instance(_contents.hooks), point, payload, _context(context))
        return None if reply is None else wire.text(reply)


class Loader:
    def extensions(self) -> list[str]:
        listed = _contents.loader.attribute("extensions") if _contents.loader else ()
        return sorted(extension.lower().removeprefix(".") for extension in listed)

    @_export
    async def load(self, origin: Any, raw: bytes) -> Any:
        document: object = await settled(_instance(_contents.loader).load(raw, _source(origin)))
        if not isinstance(document, Document):
            raise FailedError(f"`load` returned {type(document).__name__}, but must return a Document")
        blocks = [
            _documents.Block(wire.text(b.text), wire.page(b.page), _texts(b.headings), _json(b.locator))
            for b in document.blocks
        ]
        title = None if document.title is None else wire.text(document.title)
        return _documents.Document(title, blocks, _json(document.meta), _texts(document.warnings))


class Container:
    #: On the class, because each call is made on a new object.
    _children: Iterator[Child] = iter(())

    @_export
    async def open(self, origin: Any, raw: bytes) -> None:
        children = await settled(_instance(_contents.container).children(raw, _source(origin)))
        Container._children = iter(children)

    @_export
    async def next(self) -> Any:
        for child in Container._children:
            content = Ok(wire.octets(child.content)) if child.error is None else Err(wire.text(child.error))
            return _wit["container"].Child(wire.text(child.name), content)
        return None


class Ocr:
    @_export
    async def recognize(self, page: Any, options: str) -> list[list[Any]]:
        picture = Picture(page.width, page.height, page.pixels, page.dpi)
        lines = await settled(_instance(_contents.ocr).recognize(picture, json.loads(options)["languages"]))
        return [[_word(word) for word in line] for line in lines]


class Extractor:
    @_export
    async def identify(self, origin: Any) -> str | None:
        identifiers = await extractors.identify(_instance(_contents.extractor), _source(origin))
        return None if identifiers is None else _json(identifiers)

    @_export
    async def extract(self, job: Any) -> Any:
        blocks = [Block(b.text, b.page, b.headings, json.loads(b.locator)) for b in job.doc.blocks]
        document = Document(blocks, job.doc.title, json.loads(job.doc.meta), job.doc.warnings)
        extractor = _instance(_contents.extractor)
        schema = json.loads(job.schema)
        result = await extractors.extract(extractor, job.raw, _source(job.origin), document, schema)
        wit = _wit["extractor"]
        return wit.Extraction(
            [wit.Artifact(wire.text(name), wire.text(text)) for name, text in result.sections.items()],
            [wit.Artifact(wire.text(name), _json(value)) for name, value in result.json_artifacts.items()],
            _json(result.meta),
        )


def _word(word: Word) -> Any:
    sides = (max(0, round(side)) for side in (word.left, word.top, word.right, word.bottom))
    return _wit["ocr"].Word(wire.text(word.text), *sides, float(word.confidence))


def _named(items: dict[str, T], name: str) -> T:
    if name not in items:
        raise InvalidInputError(f"`{name}` is not one of: {', '.join(items)}")
    return items[name]


def _instance(part: Part[T] | None) -> T:
    if part is None:
        raise FailedError("plugin.py defined this export for the build, but not inside the sandbox")
    return part.instance()


def _json(value: object) -> str:
    return wire.text(dumps(value))


def _texts(values: Any) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"expected a list of str, not {values!r:.80}")
    return [wire.text(value) for value in values]


def _context(context: str) -> Context:
    return hooks.record(Context, json.loads(context))


def _source(origin: Any) -> Source:
    return Source(origin.name, json.loads(origin.meta))
