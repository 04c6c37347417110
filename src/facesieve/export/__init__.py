"""Trained models for devices: as C sources, as an Arduino library, or as an ONNX graph."""

from facesieve.export.c import export_arduino, export_c
from facesieve.export.onnx import export_onnx

__all__ = ["export_arduino", "export_c", "export_onnx"]
