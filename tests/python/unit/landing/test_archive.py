import hashlib

import pytest

from wholesum.common.errors import WholesumError
from wholesum.landing.archive import Archive


def test_an_object_is_kept_under_its_hash_and_archiving_again_repairs_it(tmp_path):
    archive = Archive(tmp_path)
    archived = archive.put_bytes(b"response")
    assert archived.sha256 == hashlib.sha256(b"response").hexdigest()
    archived.path.write_bytes(b"corrupt")
    with pytest.raises(WholesumError, match="no longer matches"):
        archive.get_verified_path(archived.sha256)
    archive.put_bytes(b"response")
    assert archive.get_verified_path(archived.sha256).read_bytes() == b"response"
    assert list(archive.list_hashes()) == [archived.sha256]


def test_only_abandoned_partial_copies_are_discarded(tmp_path):
    archive = Archive(tmp_path)
    abandoned = archive.incoming / "killed/object"
    abandoned.parent.mkdir(parents=True)
    abandoned.write_bytes(b"half")

    def generate_chunks():
        yield b"one "
        archive.discard_abandoned()
        yield b"two"

    assert archive.put_chunks(generate_chunks()).path.read_bytes() == b"one two"
    assert not abandoned.exists()
