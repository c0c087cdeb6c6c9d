"""The report: one self-contained page, and its figures as PNG files."""

from evonet.io.reporting.page import report, report_files

__all__ = ["report", "report_files"]
