"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evonet.training.stopping import Record


@contextmanager
def progress_bar(verbose: int, total: int) -> Iterator[Callable[[Record], None]]:
    """Yields a function that shows a generation's record on stderr, if ``verbose``."""
    if not verbose:
        yield lambda record: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "Generation", MofNCompleteColumn(), BarColumn(20), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, "{task.description}", console=console, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)

        def show(record: Record) -> None:
            state = f"loss {record['loss']:.4g}, hidden size {record['hidden_size']}"
            bar.update(task, advance=1, description=state)

        yield show
        bar.update(task, total=bar.tasks[0].completed)
