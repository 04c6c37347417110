import pytest

from facesieve import Recognizer
from facesieve.errors import ModelFileError
from facesieve.store.live import LiveModel


def forget_one(path):
    with Recognizer.edit(path) as recognizer:
        recognizer.forget(recognizer.people[0])


def test_the_model_is_one_object_until_its_content_changes(model_file):
    live = LiveModel(model_file)
    first = live.current()
    model_file.touch()
    assert live.current() is first
    forget_one(model_file)
    assert len(live.current().gallery.people) == 11


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_the_last_good_model_outlasts_a_bad_file(model_file, spoil, caplog):
    live, content = LiveModel(model_file), model_file.read_bytes()
    first = live.current()
    spoil(model_file)
    assert live.current() is live.current() is first
    assert len(caplog.records) == 1
    model_file.write_bytes(content)
    forget_one(model_file)
    assert len(live.current().gallery.people) == 11


def test_a_file_that_is_bad_from_the_start_is_refused(tmp_path):
    with pytest.raises(ModelFileError):
        LiveModel(tmp_path / "missing.sieve")
