"""Where a command reads, writes and computes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evonet.cli.terminal import CLEAN_UPS, note
from evonet.files import check_writable

if TYPE_CHECKING:
    from evonet.tables import Dataset, Sheet


def load_dataset(sheet: Sheet, **options: Any) -> Dataset:
    """Split the table under those ``options`` that were given, and say what was decided."""
    from evonet.tables.columns import listed
    from evonet.tables.reading import read_dataset

    data = read_dataset(sheet, **{name: value for name, value in options.items() if value})
    names = listed([data.y.name] if data.y.ndim == 1 else list(data.y.columns))
    inferred = "" if options["task"] else " (inferred; --task and --target override)"
    shape = f"{len(data.y)} rows, {data.X.shape[1]} inputs"
    note(*data.notes, f"{data.task.capitalize()} of {names}{inferred}: {shape}.")
    return data


def output_folder(given: Path | None, name: str) -> Path:
    """The folder asked for, or a new one; checked now, so that no long fit ends in vain."""
    check_writable(given or Path())
    if given:
        return given
    # A new one is made at once, so that a run beside this one takes another.
    for number in count(1):
        with suppress(FileExistsError):
            (folder := Path(f"evonet-{name}" + f"-{number}" * (number > 1))).mkdir()
            break
    CLEAN_UPS.callback(_remove_if_empty, folder)
    return folder


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def announce_compilation() -> None:
    """Say why the first fit after installing is slow, if it turns out to be this one."""
    from numba.core import event

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                note("Compiling the kernels. This takes some seconds, and only the first time.")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())


@contextmanager
def cluster(address: str | None, n_jobs: int | None) -> Iterator[int | None]:
    """Send joblib's work to the Dask scheduler, if one is named; yields the n_jobs to use."""
    if address is None:
        yield n_jobs
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    from joblib import parallel_config

    with Client(address, timeout=10), parallel_config(backend="dask"):
        yield n_jobs or -1
