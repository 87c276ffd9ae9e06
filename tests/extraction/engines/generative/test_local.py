import json

import pytest
from PIL import Image

from extraction.engines.generative import fetch, load
from extraction.engines.generative.boxes import X_FIRST
from extraction.engines.generative.prompt import image_prompt, text_prompt
from extraction.errors import SetupError
from extraction.results import Proposal
from tests.extraction.drawn_form import DrawnForm
from tests.extraction.engines.generative.forms import SCHEMA, draw_form, read_page

tiny_qwen = pytest.importorskip("tests.extraction.engines.generative.tiny_qwen", reason="needs the vlm extra")


@pytest.fixture(scope="module")
def vision_model(tmp_path_factory):
    return str(tiny_qwen.save_vision_model(tmp_path_factory.mktemp("qwen3-vl")))


@pytest.fixture(scope="module")
def text_model(tmp_path_factory):
    return str(tiny_qwen.save_text_model(tmp_path_factory.mktemp("qwen3")))


def test_even_random_weights_reply_in_the_schema_about_several_pages(vision_model):
    engine = load("vlm", vision_model)
    reply = json.loads(engine.model.reply(image_prompt(SCHEMA.fields, [read_page().image] * 2, X_FIRST)))
    assert {key: list(entry) for key, entry in reply.items()} == dict.fromkeys(
        SCHEMA.by_key, ["value", "page", "bbox_2d"]
    )
    assert engine.destination is None


def test_a_page_is_not_shrunk_whatever_the_checkpoint_asks(vision_model):
    from extraction.engines.generative.network import encode_prompt

    prompt = image_prompt(SCHEMA.fields, [Image.new("L", (1654, 2339))], X_FIRST)
    engine = load("vlm", vision_model)
    assert encode_prompt(engine.model.processor, prompt)["mm_token_type_ids"].sum() == 52 * 73
    assert not engine.trim


def test_fields_past_the_token_limit_are_abstained_on(vision_model, monkeypatch):
    monkeypatch.setenv("RAPTOR_REPLY_TOKENS", "5")
    assert set(load("vlm", vision_model).propose([read_page()], SCHEMA).values()) == {Proposal(abstained=True)}


def test_a_text_model_replies_with_values_alone(text_model):
    model = load("ocr-llm", text_model).model
    reply = json.loads(model.reply(text_prompt(SCHEMA.fields, "Surname: Okafor")))
    assert {key: list(entry) for key, entry in reply.items()} == dict.fromkeys(SCHEMA.by_key, ["value"])


def test_a_prompt_past_the_context_is_not_answered(text_model):
    model = load("ocr-llm", text_model).model
    model.network.config.max_position_embeddings = 50
    assert model.reply(text_prompt(SCHEMA.fields, "Surname: Okafor")) == ""


def test_the_wrong_kind_of_model_is_refused(text_model):
    with pytest.raises(SetupError, match="cannot be loaded as an image-and-text model"):
        load("vlm", text_model)


@pytest.mark.slow
def test_smolvlm_reads_a_surname():
    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    fetch("vlm", name)
    page, _ = draw_form("Okafor", "104", size=(1000, 250))
    assert load("vlm", name).propose([read_page(page)], SCHEMA)["name"].value == "Okafor"


@pytest.mark.slow
def test_smolvlm_with_one_tile_reads_a_surname_on_a_mostly_blank_page(tmp_path):
    from extraction.engines.generative.weights import fetch_weights

    settings = "preprocessor_config.json"
    folder = fetch_weights("vlm", "HuggingFaceTB/SmolVLM-256M-Instruct", has_gpu=False).folder
    for file in folder.iterdir():
        if file.name != settings:
            (tmp_path / file.name).symlink_to(file)
    (tmp_path / settings).write_text(
        json.dumps(json.loads((folder / settings).read_text()) | {"do_image_splitting": False})
    )
    engine, (page, _) = load("vlm", str(tmp_path)), draw_form("Okafor", "104", size=(1654, 2339))
    assert engine.trim
    assert engine.propose([read_page(page)], SCHEMA)["name"].value == "Okafor"


@pytest.mark.slow
def test_smollm_reads_a_surname_from_ocr_text(extractor):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    fetch("ocr-llm", name)
    page = extractor.read_page(DrawnForm({"Surname": "Okafor", "Haemoglobin": "104"}).scanned()[0])
    assert load("ocr-llm", name).propose([page], SCHEMA)["name"] == Proposal("Okafor")
