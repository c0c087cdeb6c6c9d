"""The report: one self-contained page, and its figures as PNG files."""

from evonet.io.reporting.page import report

__all__ = ["report"]
