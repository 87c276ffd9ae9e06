"""A processor with bfloat16 instructions runs a network about three times as fast in them. Any other is far slower."""

import torch


def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def in_half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=cpu_has_bfloat16())
