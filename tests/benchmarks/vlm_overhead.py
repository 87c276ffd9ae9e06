"""What the `vlm` engine adds to a bare `generate` of as many tokens, on a file's first page. The target is 1.1x.

usage: python tests/benchmarks/vlm_overhead.py FILE [--model MODEL] [--fields N]
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import torch

from extraction.documents import open_pages
from extraction.engines.generative import fetch, load
from extraction.engines.generative.local import encode_prompt
from extraction.engines.generative.prompt import image_prompt
from extraction.pipeline import Extractor
from extraction.schema import Schema, load_schema


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--fields", type=int, default=15, help="how many of the schema's fields to ask for")
    args = parser.parse_args()
    fetch("vlm", args.model)
    engine = load("vlm", args.model)
    network, processor = engine.model.network, engine.model.processor
    schema = Schema(name="benchmark", fields=load_schema().fields[: args.fields])
    page = Extractor().read_page(next(open_pages(args.file.read_bytes())))
    prompt = image_prompt(schema.fields, [engine.convention.shown(page.image)], engine.convention)
    inputs = encode_prompt(processor, prompt).to(network.device)
    network.generate(inputs["input_ids"][:, -8:], max_new_tokens=2)

    generate, replies = network.generate, []
    with patch.object(network, "generate", lambda **options: replies.append(generate(**options)) or replies[-1]):
        start = time.perf_counter()
        engine.propose([page], schema)
        ours = time.perf_counter() - start

    length = replies[0].shape[1] - inputs["input_ids"].shape[1]
    start = time.perf_counter()
    with torch.inference_mode():
        generate(**inputs, do_sample=False, min_new_tokens=length, max_new_tokens=length).tolist()
    bare = time.perf_counter() - start
    print(f"{engine.version} on {network.device}: {inputs['input_ids'].shape[1]} tokens in, {length} out")
    print(f"engine {ours:.2f} s, bare generate {bare:.2f} s: {ours / bare:.3f}x")


if __name__ == "__main__":
    main()
