"""Loading a transformers network and putting a prompt to it, which extraction and training must do alike."""

from typing import Any

import torch
import transformers
from peft import PeftModel

from extraction.engines.generative.prompt import Prompt
from extraction.engines.generative.weights import Weights
from extraction.errors import SetupError
from extraction.half_precision import cpu_has_bfloat16

FULL_PAGE_PIXELS = 4_500_000


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def has_gpu() -> bool:
    return best_device() != "cpu"


def load_network(weights: Weights, sees: bool, device: str) -> tuple[Any, Any]:
    """The network, with any adapter merged into it, and its processor. Plain "cuda" spreads it over every GPU."""
    folder = (weights.base or weights).folder
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    try:
        processor = (transformers.AutoProcessor if sees else transformers.AutoTokenizer).from_pretrained(folder)
        network = kind.from_pretrained(
            folder,
            dtype=torch.float32 if device == "cpu" and not cpu_has_bfloat16() else "auto",
            device_map="auto" if device == "cuda" else device,
            use_safetensors=True,
        )
        if weights.base:
            network = PeftModel.from_pretrained(network, weights.folder).merge_and_unload()
    except (OSError, ValueError) as error:
        wanted, cause = "an image-and-text" if sees else "a text", str(error).partition("\n")[0]
        raise SetupError(f"{weights.name} cannot be loaded as {wanted} model: {cause}") from error
    if not processor.chat_template:
        raise SetupError(f"{weights.name} has no chat template. Use the model's instruction-tuned version.")
    if sees and hasattr(processor.image_processor, "merge_size"):
        # Qwen's `longest_edge` is an area, and many checkpoints set it too low for handwriting to be legible.
        size = processor.image_processor.size
        size["longest_edge"] = max(size["longest_edge"], FULL_PAGE_PIXELS)
    return network.eval(), processor


def sees_one_tile(processor: Any) -> bool:
    """Whether a whole page is shrunk to one small square, where writing is legible only with the blanks cut out."""
    return getattr(processor.image_processor, "do_image_splitting", None) is False


def encode_prompt(processor: Any, prompt: Prompt) -> Any:
    """The network's inputs, up to where its reply begins."""
    images = [{"type": "image", "image": image.convert("RGB")} for image in prompt.images]
    content = [*images, {"type": "text", "text": prompt.text}] if images else prompt.text
    return processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )


def end_tokens(network: Any, tokenizer: Any) -> list[int]:
    ends = network.generation_config.eos_token_id or tokenizer.eos_token_id
    return ends if isinstance(ends, list) else [ends]


def context_length(network: Any) -> int:
    return getattr(network.config.get_text_config(), "max_position_embeddings", 2**31)
