"""Rewrite the command-line options in a message as the keyword arguments of the Python API."""

import re
import shlex

from simatlas.core.tasks import TASKS
from simatlas.datasets.files.layout import Layout

_OTHER_PARAMETERS = "language name question norms precision device acceleration scheduler strict sample count max_reuse"
_PARAMETERS = {name.replace("_", "-"): name for name in [*Layout.model_fields, *_OTHER_PARAMETERS.split()]}
_PARAMETERS |= {"dataset": "datasets", "model": "models", "db": "database"}
_LIST_PARAMETERS = {"words", "contexts", "raters", "counts", "group", "covariate", "missing"}
_KEYWORD = (
    rf"{'|'.join(TASKS)}|similarity|distance|matrix|survey|lower|title|keep|sheet|file|auto|off|bf16|cpu"
    r"|cp\d+|(?<=--language )[a-z]{2,3}"
)
_LITERAL = r"""(?:-?\d+(?:[.-]\d+)?|'[^']*'|"[^"]*")"""
_OPTION = re.compile(
    rf"(?<![^\s(])--(?P<name>{'|'.join(_PARAMETERS)})(?![\w-])"
    rf"(?: (?P<text>(?:{_KEYWORD})\b|[.,])| (?P<literal>{_LITERAL}(?:,{_LITERAL})*))?(?P<has_next> (?=--))?"
)
_COMMAND = re.compile("(`simatlas [^`]*`)")
"""A quoted shell command keeps its options."""
_LAYER = re.compile(r"--layer (\S+)=(\w+)")
_CONDITION = r"""--where (?:(?:'[^']*'|"'")+|[^\s=]+=\S*)"""
_CONDITIONS = re.compile(rf"{_CONDITION}(?: {_CONDITION})*")


def format_keyword_arguments(message: str) -> str:
    """Return `message` with `--rating 3` as `rating=3`, and each option that has no value as its parameter's name."""
    parts = _COMMAND.split(message)
    parts[::2] = map(_rewrite_options, parts[::2])
    return "".join(parts)


def _rewrite_options(text: str) -> str:
    text = _CONDITIONS.sub(lambda match: f"where={shlex.split(match[0])[1::2]!r}", text)
    text = _LAYER.sub(r'layers={"\1": \2}', text)
    return _OPTION.sub(_format_keyword_argument, text)


def _format_keyword_argument(option: re.Match[str]) -> str:
    name, value = _PARAMETERS[option["name"]], repr(option["text"]) if option["text"] else option["literal"]
    if value is None and name == "header":
        return "header=True"
    if value is None:
        return f"`{name}`{option['has_next'] or ''}"
    if re.fullmatch(r"[\d,-]*\d-\d[\d,-]*", value):  # ranges of column numbers
        value = repr(value)
    elif name in _LIST_PARAMETERS:
        value = f"[{value}]"
    return f"{name}={value}{', ' if option['has_next'] else ''}"
