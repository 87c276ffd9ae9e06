"""Where the pretrained models are, and how any ONNX model is opened."""

import os
from importlib.metadata import distribution
from pathlib import Path

import onnxruntime

from extraction.errors import SetupError
from extraction.page.lines import CHARACTERS


def open_model(path: Path) -> onnxruntime.InferenceSession:
    """One thread for each call: pages and lines are shared out between the cores instead, which wastes less."""
    if not path.is_file():
        raise SetupError(f"The model is incomplete: {path} is missing.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Hardly two inputs are the same size, so memory that is kept or planned for one is of no use to the next.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def cores() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("RAPTOR_THREADS") or min(available, 4))


def stock_reader_path() -> Path:
    return Path(str(distribution("rapidocr").locate_file("rapidocr/models/PP-OCRv6_rec_small.onnx")))


def stock_columns(alphabet: str) -> list[int]:
    """The stock reader's outputs for the CTC blank and for each of our characters. Its last output is the space."""
    columns = {character: column for column, character in enumerate([*alphabet.splitlines(), " "], 1)}
    return [0, *(columns.get(character) or columns[{"µ": "μ"}[character]] for character in CHARACTERS)]
