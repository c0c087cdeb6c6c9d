"""Tables as people save them, turned into inputs and targets.

A file becomes a grid of cells (``sources``), then a ``Sheet`` with named columns, then columns of
numbers and of text (``reading``), then a ``Dataset``, and at last a matrix (``encoder``).
"""

from evonet.tables.dataset import Dataset, split_table
from evonet.tables.encoder import TableEncoder
from evonet.tables.reading import read_table
from evonet.tables.sheet import Sheet, read_sheet

__all__ = ["Dataset", "Sheet", "TableEncoder", "read_sheet", "read_table", "split_table"]
