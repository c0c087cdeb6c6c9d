"""Reading and writing files so that a failure names the file and loses nothing."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from evonet.limits import check_limit

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    check_limit("bytes in a file", os.stat(path).st_size, str(path))
    return Path(path).read_bytes()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, and move them in only when all are whole."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _blaming(path):
                if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
                    path.write_bytes(content)
                    continue
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = staged[target] = target.with_name(f".evonet-{secrets.token_hex(8)}")
                with open(draft, "xb") as file:
                    if target.exists():
                        draft.chmod(target.stat().st_mode)
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
        for target, draft in staged.items():
            with _blaming(target):
                draft.replace(target)
    finally:
        for draft in staged.values():
            draft.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
