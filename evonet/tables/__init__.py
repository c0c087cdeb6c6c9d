"""Tables as people save them, turned into inputs and targets."""

from evonet.tables.dataset import Dataset, split_table
from evonet.tables.encoder import TableEncoder
from evonet.tables.sheet import Sheet, read_sheet, read_table

__all__ = ["Dataset", "Sheet", "TableEncoder", "read_sheet", "read_table", "split_table"]
