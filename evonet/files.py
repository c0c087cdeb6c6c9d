"""Reading and writing files so that a failure names the file and loses nothing."""

import os
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from evonet.limits import check_limit

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    check_limit("bytes in a file", os.stat(path).st_size, str(path))
    return Path(path).read_bytes()


def write_files(
    contents: Mapping[Path, bytes], replacing: Collection[Path] = (), sparing: Collection[Path] = ()
) -> None:
    """Write every file beside its place, and move them in only when all are whole.

    The files in ``replacing`` then go, unless they are among the new ones. Those in ``sparing``
    are a command's inputs, which it must not overwrite.
    """
    for path in contents:
        if path.is_file() and any(map(path.samefile, sparing)):
            raise ValueError(f"{path} is an input of this command; choose another --out.")
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _blaming(path):
                if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
                    path.write_bytes(content)
                    continue
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = staged[target] = _draft_in(target.parent)
                with open(draft, "xb") as file:
                    if target.exists():
                        draft.chmod(target.stat().st_mode)
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
        for target, draft in staged.items():
            with _blaming(target):
                draft.replace(target)
        for stale in set(replacing) - set(contents):
            stale.unlink(missing_ok=True)
    finally:
        for draft in staged.values():
            draft.unlink(missing_ok=True)


def check_writable(folder: Path) -> None:
    """``tempfile`` would not do: on Windows it takes a refusal for a clash, and tries for ever."""
    existing = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    try:
        (draft := _draft_in(existing)).touch(exist_ok=False)
        draft.unlink()
    except OSError as error:
        raise OSError(error.errno, f"cannot write there ({error.strerror})", str(folder)) from error


def _draft_in(folder: Path) -> Path:
    return folder / f".evonet-{secrets.token_hex(8)}"


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
