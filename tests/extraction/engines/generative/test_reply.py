import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from extraction.engines.generative.boxes import CONVENTIONS, PIXELS, X_FIRST, Y_FIRST, convention_of
from extraction.engines.generative.prompt import target
from extraction.engines.generative.reply import parse_reply
from extraction.geometry import Box
from extraction.labelled_set import Label
from extraction.results import Proposal
from tests.extraction.engines.generative.forms import SCHEMA

SIZES = [(1400, 2100), (2100, 1400)]
BOX = Box(0.125, 0.25, 0.5, 0.75)
LABELS = {"name": Label('O\'Brien "level": 1}', 2, BOX), "level": Label("176", 1, BOX), "smoker": Label(False, 1, BOX)}


def parse(reply, convention=X_FIRST):
    return parse_reply(reply if isinstance(reply, str) else json.dumps(reply), SCHEMA.fields, convention, SIZES)


@pytest.mark.parametrize(
    ("model", "convention", "numbers"),
    [
        ("qwen3_vl", X_FIRST, [125, 250, 500, 750]),
        ("Qwen/Qwen3-VL-32B-Instruct", X_FIRST, [125, 250, 500, 750]),
        ("qwen2_5_vl", PIXELS, [175, 525, 700, 1575]),
        ("Qwen/Qwen2.5-VL-7B-Instruct", PIXELS, [175, 525, 700, 1575]),
        ("gemini-2.5-flash", Y_FIRST, [250, 125, 750, 500]),
    ],
)
def test_each_family_has_its_own_boxes(model, convention, numbers):
    assert convention_of(model) is convention
    assert convention.write(BOX, SIZES[0]) == numbers
    assert convention.read(numbers, SIZES[0]).iou(BOX) == pytest.approx(1)


def test_a_page_for_pixel_boxes_is_whole_patches_that_no_server_will_resize():
    width, height = PIXELS.shown(Image.new("L", (1654, 2339))).size
    assert (width % 28, height % 28) == (0, 0)
    assert 3900 < width * height / 28**2 <= 4096


@given(st.sampled_from(list(CONVENTIONS.values())), *[st.floats(0, 1)] * 4)
def test_any_box_survives_a_target_and_the_parser(convention, left, top, width, height):
    box = Box(left, top, left + width, top + height).clipped()
    proposal = parse(target({"level": Label("9", 2, box)}, SIZES, convention), convention)["level"]
    assert (proposal.value, proposal.page) == ("9", 2)
    assert proposal.box.to_json() == pytest.approx(box.to_json(), abs=0.0016)


@pytest.mark.parametrize(
    "reply", [target(LABELS, SIZES, X_FIRST), json.dumps({key: label.value for key, label in LABELS.items()})]
)
def test_a_reply_cut_off_anywhere_gives_whole_fields_only(reply):
    whole = parse(reply)
    assert {key: proposal.value for key, proposal in whole.items()} == {k: label.value for k, label in LABELS.items()}
    kept = [parse(reply[:length]) for length in range(len(reply) + 1)]
    assert all(part.items() <= whole.items() for part in kept)
    assert {len(part) for part in kept} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    "wrapping",
    ["```json\n%s\n```", "Here you are: %s. Anything else?", '{"fields": %s}', '<think>{"level": "1"}</think>%s'],
)
def test_what_surrounds_the_object_is_ignored(wrapping):
    assert parse(wrapping % '{"level": {"value": "> 400 g/l"}}') == {"level": Proposal(">400")}


def test_unfinished_thinking_is_not_an_answer():
    assert parse('<think>It might be {"level": {"value": "1"}}') == {}


def test_one_broken_field_does_not_take_the_others_with_it():
    assert parse('{"name": {"value": Okafor}, "level": {"value": 104}, "other": 1}') == {"level": Proposal("104")}


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("level", {"value": "rather low"}),
        ("level", {"value": ["104"]}),
        ("smoker", {"value": "perhaps"}),
        ("name", {"value": True}),
        ("name", {"text": "Okafor"}),
        ("name", {"value": "ab" * 75}),
        ("name", {"value": None, "page": 1, "bbox_2d": [1, 2, 30, 40]}),
    ],
)
def test_an_answer_outside_the_schema_is_an_abstention_not_a_blank(key, entry):
    proposal = parse({key: entry})[key]
    assert (proposal.value, proposal.abstained) == (None, True)


@pytest.mark.parametrize("entry", [None, {"value": None, "page": 1, "bbox_2d": [0, 0, 0, 0]}, {"value": "N/A"}])
def test_blanks(entry):
    assert parse({"name": entry}) == {"name": Proposal()}


def test_two_different_answers_for_a_field_are_an_abstention():
    assert parse('{"level": "104"} {"level": "140"} {"level": "104"}')["level"] == Proposal(abstained=True)


@pytest.mark.parametrize(
    "place",
    [
        {"page": 3, "bbox_2d": [1, 2, 30, 40]},
        {"bbox_2d": [1, 2, 30, 40]},
        {"page": 1, "bbox_2d": [30, 40, 1, 2]},
        {"page": 1, "bbox_2d": [1200, 2, 1300, 40]},
        {"page": 1, "bbox_2d": [1, 2, float("nan"), 40]},
        {"page": 1, "bbox_2d": "top left"},
    ],
)
def test_a_box_that_is_nowhere_is_dropped_and_the_value_kept(place):
    assert parse({"level": {"value": "104", **place}}) == {"level": Proposal("104")}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["value", "page", "bbox_2d"]), inner),
    max_leaves=8,
)


@given(st.fixed_dictionaries(dict.fromkeys(SCHEMA.by_key, JSON)))
def test_any_json_gives_a_proposal_for_each_field_in_it(reply):
    assert parse(reply).keys() == reply.keys()
