"""Running a patched copy of a scraper, and checking its output. Nothing is stored."""

import shutil
import tempfile
from pathlib import Path

from datapro.errors import DataProError
from datapro.jobs.run.judge import judge, require_baseline
from datapro.jobs.run.outputs import read_output
from datapro.patching.diffs import patched
from datapro.patching.result import Patch
from datapro.sources.config.model import Source
from datapro.sources.project import CONFIG_NAME, STATE_NAME, Project
from datapro.sources.traces import read_code
from datapro.verification.verdict import Verdict


class TrialImpossible(DataProError):
    """The patched copy cannot be run, or was not what ran."""


def require_triable(name: str, source: Source) -> None:
    if not (source.command and source.code):
        raise TrialImpossible(f"--try must run the scraper, so give {name} its `command:` and `code:` in datapro.yaml.")


def try_patch(project: Project, name: str, patch: Patch) -> Verdict:
    source = project.source(name)
    require_triable(name, source)
    with tempfile.TemporaryDirectory(prefix="datapro-try-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, project.root.name).resolve()
        _copy_project(project.root, copy)
        for file, text in patched(patch.diff, read_code(project.root, patch.code)).items():
            (copy / file).write_bytes(text)
        batch = read_output(Project(copy), _moved(source, project.root, copy))
    calls = (call for page in (batch.trace.pages if batch.trace else ()) for call in page.calls)
    if not any(call.stack for call in calls):
        raise TrialImpossible(
            "The command did not run the patched copy, as happens when the scraper is an installed package. "
            "Apply the patch on a branch, and run `datapro check` there."
        )
    return judge(project, name, require_baseline(project, name).profile, batch)


def _copy_project(root: Path, copy: Path) -> None:
    """What a link leads to is copied, so nothing is written through it. Only environments, being large, are linked."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        environments = [name for name in names if Path(folder, name, "pyvenv.cfg").exists() or name == "node_modules"]
        linked.extend(Path(folder, name) for name in environments)
        return [*environments, ".git", STATE_NAME, "__pycache__"]

    linked: list[Path] = []
    try:
        shutil.copytree(root, copy, ignore=left_out, ignore_dangling_symlinks=True)
        for path in linked:
            (copy / path.relative_to(root)).symlink_to(path)
    except OSError as error:
        raise TrialImpossible(f"The folder of {CONFIG_NAME} cannot be copied ({error}). Check its files.") from error


def _moved(source: Source, root: Path, copy: Path) -> Source:
    """With each path that leads into the project leading into the copy."""

    def moved(value: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        if isinstance(value, tuple):
            return tuple(word.replace(str(root), str(copy)) for word in value)
        return value and value.replace(str(root), str(copy))

    return source.model_copy(update={key: moved(getattr(source, key)) for key in ("command", "code", "file")})
