"""The model file."""

from evonet.io.storage.file import load, save, to_bytes

__all__ = ["load", "save", "to_bytes"]
