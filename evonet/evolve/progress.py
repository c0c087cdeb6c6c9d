"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evonet.evolve.stopping import Record


@contextmanager
def progress_bar(verbose: int, progress: Callable[[], float]) -> Iterator[Callable[[Record], None]]:
    """Yields a function that shows a generation's record on stderr, if ``verbose``."""
    if not verbose:
        yield lambda record: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = BarColumn(20), TimeElapsedColumn(), "Generation {task.description}"
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)

        def show(record: Record) -> None:
            state = f"loss {record['loss']:.4g}, {record['n_weights']} weights"
            bar.update(task, completed=progress(), description=f"{record['gen'] + 1}: {state}")

        yield show
        bar.update(task, completed=1)
