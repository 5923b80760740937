"""Each training leaves a content model of the items as they are."""

import shutil
from pathlib import Path

import pytest
import tensorflow as tf

from tests.support.command import SEEALSO, run
from tests.support.events import NOW, erase, unpublish


@pytest.mark.slow
def test_the_content_model_follows_a_takedown_when_the_towers_are_kept(command):
    shutil.unpack_archive(Path(__file__).parents[1] / "stores/format-1.zip", command.data)  # it has towers

    def seealso(*arguments):
        return run([SEEALSO, *map(str, arguments), "--data", command.data], cwd=command.folder).stdout

    gone = (erase(f"reader{n}") for n in range(120))  # which leaves too little to train on
    seealso("import", command.write(unpublish("birds-2", NOW), *gone))
    assert "the current model stays" in seealso("train")
    newest = max((command.data / "models").iterdir(), key=lambda path: int(path.name))
    assert (newest / "weights.npz").read_bytes() == (command.data / "models/1/weights.npz").read_bytes()
    assert newest.name == "2"
    model = tf.saved_model.load(str(newest / "content"))
    inputs = {"item": "birds-1", "context": "default", "language": ""}
    ids = model.signatures["similar"](**{name: tf.constant(text) for name, text in inputs.items()})["ids"]
    assert len(ids) == 4 and b"birds-2" not in model.ids.numpy() and b"birds-4" in model.ids.numpy()
