"""Trained models for devices: as C sources, or as an ONNX graph."""

from facesieve.export.c import export_c
from facesieve.export.onnx import export_onnx

__all__ = ["export_c", "export_onnx"]
