"""Which model is chosen. The hub is a pair of folders: what it has, and what has been fetched from it."""

import json
import shutil

import pytest

from extraction.engines.generative.weights import DEFAULTS, fetch_weights, find_weights
from extraction.errors import SetupError

LARGE, SMALL = DEFAULTS["vlm"]


@pytest.fixture
def publish(tmp_path, monkeypatch):
    def download(name, revision, allow_patterns, local_files_only=False):
        if not local_files_only:
            shutil.copytree(tmp_path / "hub" / name, tmp_path / "cache" / name)
        return next((tmp_path / "cache" / name).iterdir())

    def add(name):
        (tmp_path / "hub" / name / "c0ffee").mkdir(parents=True)
        (tmp_path / "hub" / name / "c0ffee" / "config.json").write_text("{}")

    monkeypatch.setattr("extraction.engines.generative.weights.snapshot_download", download)
    return add


@pytest.mark.parametrize(
    ("has_gpu", "published", "chosen", "reason"),
    [
        (True, [LARGE, SMALL], LARGE, f"Fetching {LARGE}"),
        (False, [LARGE, SMALL], SMALL, "this machine has no GPU"),
        (True, [SMALL], SMALL, "its weights could not be fetched"),
    ],
)
def test_the_default_suits_the_machine_and_the_choice_is_explained(publish, capsys, has_gpu, published, chosen, reason):
    for name in published:
        publish(name)
    assert fetch_weights("vlm", None, has_gpu).name == chosen
    assert reason in capsys.readouterr().err
    assert find_weights("vlm", None, has_gpu).version() == f"{chosen}@c0ffee"


def test_a_named_model_is_never_swapped_for_another(publish):
    publish(SMALL)
    with pytest.raises(SetupError, match="could not be fetched"):
        fetch_weights("vlm", LARGE, has_gpu=False)


def test_loading_never_downloads(publish):
    publish(SMALL)
    with pytest.raises(SetupError, match="raptor fetch_models"):
        find_weights("vlm", SMALL, has_gpu=False)


def test_an_adapter_brings_its_base_and_its_version_follows_its_weights(publish, tmp_path):
    publish(LARGE)
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": LARGE}))
    (tmp_path / "adapter_model.safetensors").write_bytes(b"one")
    weights = fetch_weights("vlm", str(tmp_path), has_gpu=False)
    before = weights.version()
    (tmp_path / "adapter_model.safetensors").write_bytes(b"two")
    assert before.startswith(f"{LARGE}@c0ffee+")
    assert weights.version() != before


def test_what_is_not_a_model_is_refused(tmp_path):
    with pytest.raises(SetupError, match="holds neither"):
        find_weights("vlm", str(tmp_path), has_gpu=False)
    with pytest.raises(SetupError, match="neither a folder nor"):
        find_weights("vlm", str(tmp_path / "mistyped"), has_gpu=False)
