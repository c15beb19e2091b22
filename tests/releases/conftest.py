import json
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/files.zip"))


@dataclass
class Release:
    """A fresh copy of the files that one release wrote."""

    files: Path

    def read(self, name):
        return json.loads((self.files / name).read_text(encoding="utf-8"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def release(request, tmp_path):
    with zipfile.ZipFile(request.param / "files.zip") as archive:
        archive.extractall(tmp_path)
    shutil.copy(request.param / "surface.json", tmp_path)
    return Release(tmp_path)
