"""Qwen3-VL's real classes at a tiny size, with random weights."""

import tokenizers
import torch
import transformers

from extraction.engines.generative.boxes import X_FIRST
from extraction.engines.generative.prompt import image_prompt, target
from tests.extraction.engines.generative.forms import SCHEMA, draw_form

CONTROLS = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}{% endif %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def save_vision_model(folder):
    tokenizer = _tokenizer()
    start, end, image, video = tokenizer.convert_tokens_to_ids(CONTROLS[2:])
    config = transformers.Qwen3VLConfig(
        text_config=_text_config(tokenizer)
        | {"rope_parameters": {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": [4, 2, 2]}},
        vision_config={
            "depth": 2,
            "hidden_size": 16,
            "intermediate_size": 32,
            "num_heads": 2,
            "out_hidden_size": 64,
            "num_position_embeddings": 16,
            "deepstack_visual_indexes": [0],
            "initializer_range": 0.2,
        },
        vision_start_token_id=start,
        vision_end_token_id=end,
        image_token_id=image,
        video_token_id=video,
    )
    torch.manual_seed(0)
    transformers.Qwen3VLForConditionalGeneration(config).save_pretrained(folder)
    # As mean with pixels as the stock fine-tuning scripts leave a checkpoint.
    images = transformers.Qwen2VLImageProcessor(patch_size=16, size={"shortest_edge": 1024, "longest_edge": 50176})
    transformers.Qwen3VLProcessor(images, tokenizer, transformers.Qwen3VLVideoProcessor(), TEMPLATE).save_pretrained(
        folder
    )
    return folder


def save_text_model(folder):
    tokenizer = _tokenizer()
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**_text_config(tokenizer))).save_pretrained(folder)
    return folder


def _text_config(tokenizer):
    return {
        # Like the real models, it has more outputs than its tokenizer has tokens.
        "vocab_size": len(tokenizer) + 7,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "initializer_range": 0.15,
        "eos_token_id": tokenizer.eos_token_id,
    }


def _tokenizer():
    page, labels = draw_form("Okafor", "104")
    texts = [image_prompt(SCHEMA.fields, [page], X_FIRST).text, target(labels, [page.size], X_FIRST)]
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator(texts, vocab_size=700, min_frequency=1, special_tokens=CONTROLS, show_progress=False)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(pieces.to_str()), eos_token="<|im_end|>"
    )
