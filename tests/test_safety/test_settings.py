"""Settings and models change a store only when that is meant."""

import json
import shutil
import time
from pathlib import Path

from huggingface_hub import hf_hub_download

from tests.support.command import SEEALSO, run
from tests.support.events import EARLIER, NO_MODEL, context, did, publish, tagged

MODEL = "Xenova/all-MiniLM-L6-v2"


def test_only_the_stores_own_file_changes_it_from_the_working_directory(command):
    production, staging = command.folder / "production", command.folder / "staging"
    for folder, toml in [
        (production, ""),
        (staging, "feedback.retention_days = 2\ncontexts.default.public = true\n"),
    ]:
        folder.mkdir()
        (folder / "seealso.toml").write_text(toml + NO_MODEL)

    def in_(folder, *arguments):
        return run([SEEALSO, *map(str, arguments), "--data", command.data], cwd=folder)

    readers = (did(f"r{n}", "a", at=EARLIER - n * 86_400) for n in range(30))
    in_(production, "import", command.write(*tagged("a", "b", "c"), *readers))
    for arguments in (["similar", "a"], ["backup", command.folder / "saved"], ["status", "--json"]):
        done = in_(staging, *arguments)
        assert f"{staging / 'seealso.toml'} is ignored" in done.stderr
    assert json.loads(done.stdout)["readers"] == 30

    (production / "seealso.toml").write_text("top_k = 1\n" + NO_MODEL)
    done = in_(production, "export")
    assert "top_k" in done.stderr and len(json.loads(done.stdout.splitlines()[0])["items"]) == 1
    assert "new settings for" in in_(staging, "import", command.write(publish("d"))).stderr


def test_a_stray_file_that_once_agreed_is_still_stray(command):
    run([SEEALSO, "import", command.write(did("r", "a")), "--data", command.data], cwd=command.folder)
    for toml in ("", "top_k = 1"):
        (command.folder / "seealso.toml").write_text(toml)
        done = run([SEEALSO, "status", "--data", command.data], cwd=command.folder)
    assert "is ignored" in done.stderr


def test_a_split_in_the_first_settings_counts_no_earlier_visit(command):
    command.configure(
        '[split]\nname = "x"\ncontexts = ["default", "trial"]\n'
        + context("trial", "includes = ['default']", labels=1)
    )
    command.load(*tagged("a"), *(did(f"old{n}", "a", "click", time.time() - 86_400) for n in range(10)))
    command.load(did("new", "a", "click", at=None))
    rows = [row for row in command.json("report", "clicks")["split"] if row["measure"] == "click rate"]
    assert sum(row["out_of"] or 0 for row in rows) == 1


def test_other_files_under_one_model_name_are_another_model(command):
    (folder := command.folder / "model").mkdir()
    shutil.copy(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), folder / "model.onnx")
    tokenizer = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_bytes())
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    command.configure("[embedding]\nmodel = 'model'")
    command.load(publish("a", title="Storm stops the ferry"))

    numbers = tokenizer["model"]["vocab"]
    for one, other in [("storm", "cake"), ("ferry", "oven"), ("stops", "warm")]:
        numbers[one], numbers[other] = numbers[other], numbers[one]
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    said = command.load(publish("b", title="Storm stops the ferry")).stderr
    assert command.json("explain", "a", "b")["signals"]["semantic"]["value"] > 0.999
    assert "new settings for embedding" in said
