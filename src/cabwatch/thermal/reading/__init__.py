"""Thermal pictures from and to files."""

from cabwatch.thermal.reading.files import convert, read_image

__all__ = ["convert", "read_image"]
