import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.s3 import location


@pytest.mark.parametrize("url", ["s3://key:hunter2@bucket/a", "s3://bucket/a?key=hunter2", "s3://"])
def test_a_url_with_a_key_in_it_is_refused_and_not_repeated(url):
    with pytest.raises(FileError, match="s3://BUCKET/PATH") as caught:
        location(url)
    assert "hunter2" not in str(caught.value)
