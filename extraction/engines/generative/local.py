"""A model run in this process, through transformers."""

from typing import Any

import llguidance.hf
import torch
import transformers
from peft import PeftModel

from extraction.engines.generative.constraint import ShapeConstraint
from extraction.engines.generative.prompt import Prompt
from extraction.engines.generative.settings import Limits
from extraction.engines.generative.weights import Weights
from extraction.errors import SetupError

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
            dtype=torch.float32 if device == "cpu" else "auto",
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


class LocalModel:
    destination: str | None = None
    # Its replies always have the right shape, so only a limit leaves a field out, and that would be met again.
    asks = 1

    def __init__(self, weights: Weights, sees: bool, limits: Limits) -> None:
        self.network, self.processor = load_network(weights, sees, best_device())
        self.version = weights.version()
        self._limits = limits
        self._tokenizer = self.processor.tokenizer if sees else self.processor
        self._ends = end_tokens(self.network, self._tokenizer)
        size = max(self.network.config.get_text_config().vocab_size, len(self._tokenizer))
        self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=size, eos_token=self._ends)

    def reply(self, prompt: Prompt) -> str:
        inputs = encode_prompt(self.processor, prompt).to(self.network.device)
        asked = inputs["input_ids"].shape[1]
        if (room := context_length(self.network) - asked) < 1:
            return ""
        with torch.inference_mode():
            tokens = self.network.generate(
                **inputs,
                do_sample=False,
                num_beams=1,
                # A penalty would bend digits and boxes away from any that came before.
                repetition_penalty=1.0,
                max_new_tokens=min(self._limits.tokens, room),
                max_time=self._limits.seconds,
                eos_token_id=self._ends,
                pad_token_id=self._ends[0],
                logits_processor=[ShapeConstraint(self._vocabulary, prompt.shape)],
            )
        return self._tokenizer.decode(tokens[0, asked:], skip_special_tokens=True, clean_up_tokenization_spaces=False)
