"""An interactive report in one HTML file that works offline."""

from eigencurve.report.page import write_report

__all__ = ["write_report"]
