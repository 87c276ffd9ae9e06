"""Which model a local engine takes, and where its files are. Only `fetch_weights` downloads."""

import hashlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download

from extraction.errors import SetupError

ADAPTER_CONFIG = "adapter_config.json"

# For each engine: the model for a GPU, and one that is small enough for a CPU.
DEFAULTS = {
    "vlm": ("Qwen/Qwen3-VL-2B-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct"),
    "ocr-llm": ("Qwen/Qwen3-4B-Instruct-2507", "HuggingFaceTB/SmolLM2-135M-Instruct"),
}
_PINNED = {
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
# No pickles and no code: nothing that is downloaded gets run.
_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "*.safetensors"]


@dataclass(frozen=True, slots=True)
class Weights:
    """A model's folder. `name` and `revision` find it again; `base` is what an adapter was trained on."""

    folder: Path
    name: str
    revision: str | None = None
    base: "Weights | None" = None

    def version(self) -> str:
        if self.revision:
            own = f"{self.name}@{self.revision[:12]}"
        else:
            digest = hashlib.sha256()
            for path in sorted(self.folder.glob("*.safetensors")):
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            own = f"{self.folder.name}@{digest.hexdigest()[:12]}"
        return f"{self.base.version()}+{own}" if self.base else own


def find_weights(engine: str, model: str | None, has_gpu: bool) -> Weights:
    """The named model, or else the best default that is on this machine."""
    return _choose(engine, model, has_gpu, download=False)


def fetch_weights(engine: str, model: str | None, has_gpu: bool) -> Weights:
    return _choose(engine, model, has_gpu, download=True)


def _choose(engine: str, model: str | None, has_gpu: bool, download: bool) -> Weights:
    if model:
        return _locate(model, download)
    large, small = DEFAULTS[engine]
    reason = "this machine has no GPU"
    if has_gpu:
        try:
            return _locate(large, download)
        except SetupError:
            reason = "its weights could not be fetched"
    print(
        f"The {engine} engine is using {small}, not {large}, because {reason}. That model is only large enough to "
        "show the engine working: expect most of its answers to be wrong. Name another with --model or MODEL=.",
        file=sys.stderr,
    )
    return _locate(small, download)


def _locate(model: str, download: bool) -> Weights:
    if (folder := Path(model).expanduser().resolve()).is_dir():
        name, revision = str(folder), None
    else:
        name, _, wanted = model.partition("@")
        folder = _snapshot(name, wanted or _PINNED.get(name), download)
        revision = folder.name
    if (folder / ADAPTER_CONFIG).is_file():
        return Weights(folder, name, revision, _locate(_base_of(folder), download))
    if not (folder / "config.json").is_file():
        raise SetupError(f"{model} holds neither a transformers model nor an adapter from `raptor train --engine vlm`.")
    return Weights(folder, name, revision)


def _base_of(adapter: Path) -> str:
    try:
        config = json.loads((adapter / ADAPTER_CONFIG).read_bytes())
        return "@".join(filter(None, [config["base_model_name_or_path"], config.get("revision")]))
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(f"{adapter / ADAPTER_CONFIG} does not name the model that it adapts.") from error


def _snapshot(name: str, revision: str | None, download: bool) -> Path:
    try:
        return Path(str(snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True)))
    except ValueError:
        raise SetupError(f"{name} is neither a folder nor the name of a model on Hugging Face.") from None
    except OSError:
        if not download:
            raise SetupError(f"{name} is not on this machine. Fetch it with `raptor fetch_models`.") from None
    print(f"Fetching {name} from Hugging Face.", file=sys.stderr)
    try:
        return Path(str(snapshot_download(name, revision=revision, allow_patterns=_FILES)))
    except OSError as error:
        cause = str(error).partition("\n")[0]
        raise SetupError(
            f"{name} is not a folder, and could not be fetched from Hugging Face ({cause}). "
            "With no internet, copy the model's folder here and name that."
        ) from error
