"""Holds a local model's reply to the prompt's JSON Schema, token by token, as a model server does."""

import json
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import LogitsProcessor

# The spacing of `json.dumps`, which training targets have too. Free white space is where a small model runs away.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class ShapeConstraint(LogitsProcessor):
    """For one reply, decoded greedily."""

    def __init__(self, vocabulary: LLTokenizer, shape: dict[str, Any]) -> None:
        grammar = f'start: " "? reply\nreply: %json {json.dumps(shape | {"x-guidance": _SPACING})}'
        self._matcher = LLMatcher(vocabulary, LLMatcher.grammar_from_lark(grammar), log_level=0)
        self._started = False

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if self._started:
            self._matcher.consume_token(int(input_ids[0, -1]))
        self._started = True
        # A matcher in trouble allows only the end of the reply, which leaves the remaining fields unanswered.
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        return scores.masked_fill(allowed[: scores.shape[-1]].to(scores.device) == 0, -torch.inf)
