import pytest

from edgelark.simcore.errors import InputError


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def refused():
    """Check that a reader refuses a file on one line that starts with `file:line:`."""

    def check(line, words, reader, path, *args):
        with pytest.raises(InputError) as error:
            reader(path, *args)
        assert str(error.value).startswith(f"{path}:{line}: ")
        assert words in str(error.value)
        assert "\n" not in str(error.value)

    return check
