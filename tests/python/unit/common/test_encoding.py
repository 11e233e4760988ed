import pytest

from wholesum.common.encoding import decode_text
from wholesum.common.errors import WholesumError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "ø", "Vaë Fédô-Giçsämô;498,84\n" * 11, "encoding=cp1252;Tromsø", "€;±;§;°\x1a"])
def test_text_is_decoded_however_odd_it_looks(text, encoding):
    assert decode_text(text.encode(encoding), "sample") == text


def test_bytes_that_are_not_text_are_rejected():
    with pytest.raises(WholesumError, match="not UTF-8"):
        decode_text(b"\x81\x8d\xff", "picture.png")
