"""Readable, versioned JSON: the form in which every model is saved."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from datapro.errors import DataProError
from datapro.files import write_text

Model = TypeVar("Model")

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


class DocumentUnreadable(DataProError):
    """A saved model is missing, damaged, of another kind, or from a newer DataPro."""


@dataclass(frozen=True)
class DocumentFormat:
    """One kind of saved model, and the newest version of it that this release reads and writes."""

    kind: str
    version: int

    @property
    def name(self) -> str:
        return f"datapro.{self.kind}"

    def stamp(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """The body, headed by its format and version."""
        return {"format": self.name, "version": self.version, **body}

    def parse(self, document: object, build: Callable[[Mapping[str, Any]], Model]) -> Model:
        """Check the stamp, then build the model. A body that `build` trips over counts as damaged."""
        if not isinstance(document, Mapping) or document.get("format") != self.name:
            raise DocumentUnreadable(f'This is not a saved {self.kind}: it lacks "format": "{self.name}".')
        version = document.get("version")
        if type(version) is not int or version < 1:
            raise DocumentUnreadable(f'This {self.kind} has no valid "version". Restore it from a copy.')
        if version > self.version:
            raise DocumentUnreadable(
                f"This {self.kind} has format version {version}, and this DataPro reads up to {self.version}. "
                "Upgrade DataPro."
            )
        try:
            return build(document)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DocumentUnreadable(
                f"This {self.kind} is damaged ({type(error).__name__}: {error}). Restore it from a copy."
            ) from error


def document_text(document: Mapping[str, Any]) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def conflict_line(text: str) -> int | None:
    """The first line on which git has marked a conflict."""
    marker = _CONFLICT_MARKER.search(text)
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def write_document(path: str | os.PathLike[str], document: Mapping[str, Any]) -> None:
    """Save a stamped document, replacing the file whole or not at all."""
    write_text(path, document_text(document))


def read_document(path: str | os.PathLike[str], from_dict: Callable[[Any], Model]) -> Model:
    """Load a JSON file through a model's `from_dict`, naming the file in any error."""
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise DocumentUnreadable(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and (line := conflict_line(error.doc)):
            raise DocumentUnreadable(
                f"{path} has git's conflict markers, from line {line} on. Take one side whole, "
                "with `git checkout --ours FILE` or `--theirs`."
            ) from error
        raise DocumentUnreadable(f"{path} is not valid JSON ({error}). Mend it, or restore it from a copy.") from error
    try:
        return from_dict(document)
    except DocumentUnreadable as error:
        raise DocumentUnreadable(f"{path}: {error}") from error
