"""Write docs/api.md from the public names' docstrings: `python -m scripts.api_reference`."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docstring_parser import DocstringStyle, parse

import spanwright
from spanwright.api import corpora
from spanwright.inference import model
from standoff.formats import ReadOptions
from standoff.scoring import Counts, Score

PAGE = Path(__file__).parents[1] / "docs" / "api.md"

_INTRODUCTION = """\
# Python API

<!-- Made from the docstrings by `python -m scripts.api_reference`. Edit those, not this page. -->

`import spanwright` is all that a program needs; the [tutorial](tutorial.md#in-python) shows it in
use. Notes go to the `logging` handlers that you have set up, or else to standard error.
`spanwright fit --config NAME --help` lists the options that `fit` takes."""
# What the exported names take and return, though users never import it.
_OTHER_TYPES = (model.Model, Score, Counts, ReadOptions)
_ALIASES = ((corpora, "Corpus"), (model, "Input"), (model, "Rules"))
_WIDTH = 100


def render() -> str:
    exported = [getattr(spanwright, name) for name in spanwright.__all__]
    blocks = [_INTRODUCTION]
    for member in sorted(exported, key=inspect.isclass):
        blocks += _section(f"spanwright.{member.__name__}", member)
    for member in _OTHER_TYPES:
        blocks += _section(member.__name__, member)
    blocks += ["## Type aliases", _code("\n".join(_alias(*alias) for alias in _ALIASES))]
    return "\n\n".join(blocks) + "\n"


def _section(title: str, member: Any) -> Iterator[str]:
    # From the source, so that annotations read as they were written.
    node = ast.parse(textwrap.dedent(inspect.getsource(member))).body[0]
    yield f"## {title}"
    if isinstance(node, ast.FunctionDef):
        yield _code(_signature(node))
        yield from _prose(node)
        return
    assert isinstance(node, ast.ClassDef)
    if fields := [_field(child) for child in node.body if isinstance(child, ast.AnnAssign)]:
        yield _code(_call(node.name, fields))
    yield from _prose(node)
    for child in node.body:
        is_public = isinstance(child, ast.FunctionDef) and not child.name.startswith("_")
        if is_public and ast.get_docstring(child):
            yield f"### {node.name}.{child.name}"
            yield _code(_signature(child))
            yield from _prose(child)


def _prose(node: ast.FunctionDef | ast.ClassDef) -> Iterator[str]:
    docstring = parse(ast.get_docstring(node) or "", DocstringStyle.GOOGLE)
    yield from filter(None, [docstring.short_description, docstring.long_description])
    if docstring.params:
        rows = [f"| `{p.arg_name}` | {_cell(p.description or '')} |" for p in docstring.params]
        yield "\n".join(["| Name | Meaning |", "|---|---|", *rows])
    if docstring.returns:
        yield f"Returns: {docstring.returns.description}"
    for error in docstring.raises:
        yield f"Raises `{error.type_name}`: {error.description}"
    for example in docstring.examples:
        yield _code(example.description or "")


def _signature(node: ast.FunctionDef) -> str:
    returns = _source(node.returns)
    if any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list):
        return f"{node.name}: {returns}"
    given = node.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + [*given.defaults]
    parameters = list(map(_parameter, positional, defaults))
    if given.vararg or given.kwonlyargs:
        parameters.append("*" + (_parameter(given.vararg) if given.vararg else ""))
    parameters += map(_parameter, given.kwonlyargs, given.kw_defaults)
    if given.kwarg:
        parameters.append("**" + _parameter(given.kwarg))
    parameters = [parameter for parameter in parameters if parameter not in ("self", "cls")]
    return _call(node.name, parameters, f" -> {returns}")


def _parameter(argument: ast.arg, default: ast.expr | None = None) -> str:
    annotation = f": {_source(argument.annotation)}" if argument.annotation else ""
    return argument.arg + annotation + (f" = {ast.unparse(default)}" if default else "")


def _field(node: ast.AnnAssign) -> str:
    default = node.value
    if isinstance(default, ast.Call):  # dataclasses.field
        keywords = {keyword.arg: keyword.value for keyword in default.keywords}
        factory = keywords.get("default_factory")
        default = ast.Call(factory, [], []) if factory else keywords.get("default")
    return _parameter(ast.arg(ast.unparse(node.target), node.annotation), default)


def _source(annotation: ast.expr | None) -> str:
    if isinstance(annotation, ast.Constant):  # None, or a name in quotes
        return str(annotation.value)
    return ast.unparse(annotation) if annotation else "Any"


def _call(name: str, parameters: list[str], ending: str = "") -> str:
    """Lay out a call, with line breaks only between its parameters."""
    lines = [f"{name}("]
    for at, parameter in enumerate(parameters):
        piece = parameter + ("," if at < len(parameters) - 1 else "")
        if len(lines[-1]) + len(piece) >= _WIDTH:
            lines.append(" " * len(name))
        lines[-1] += (" " if at else "") + piece
    return "\n".join(lines) + f"){ending}"


def _alias(module: Any, name: str) -> str:
    statements = ast.parse(inspect.getsource(module)).body
    assignments = (node for node in statements if isinstance(node, ast.Assign))
    return next(ast.unparse(node) for node in assignments if ast.unparse(node.targets[0]) == name)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def _code(text: str) -> str:
    # Not "python": a formatter would take the signatures for code.
    return f"```text\n{text}\n```"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
