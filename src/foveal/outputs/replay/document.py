"""Puts a template, the style, scripts and data together as one file that fetches nothing."""

import base64
import functools
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

#: The scripts of the player that all replays share. Each uses only those before it.
PLAYER = ("dom", "touch", "frames", "viewport", "player", "chart")


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["source"] = _source
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _source(name: str) -> str:
    return (Path(__file__).parent / "web" / name).read_text(encoding="utf-8")


def render(template: str, scripts: Sequence[str], **values: Any) -> str:
    """The scripts become one module, in order. Bytes of a file name that aren't text become "?"."""
    text = _templates().get_template(f"{template}.html").render(scripts=scripts, **values)
    return text.encode(errors="replace").decode()


def save(page: str, path: Path) -> None:
    path.write_text(page, encoding="utf-8")


def framed(page: str) -> str:
    """A page inside another, such as a notebook, which it can neither read nor restyle."""
    return _templates().get_template("framed.html").render(page=page)


def pack(data: dict[str, Any]) -> str:
    """Deflated JSON in base 64, which `unpack` in dom.js reads."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, default=lambda x: x.tolist())
    return base64.b64encode(zlib.compress(text.encode(), 5)).decode()


def address(content: bytes, kind: str = "jpeg") -> str:
    """A picture as a data URL."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
