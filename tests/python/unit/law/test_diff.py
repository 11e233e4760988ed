from hypothesis import given, settings
from hypothesis import strategies as st

from wholesum.law.read.diff import diff_words


@settings(derandomize=True, deadline=None, database=None)
@given(*[st.text("ab .'\n\t", max_size=40)] * 2)
def test_the_edits_reconstruct_both_wordings(before, after):
    edits = diff_words(before, after)
    assert "".join(text for op, text in edits if op != "delete") == after
    assert "".join("".join(text for op, text in edits if op != "insert").split()) == "".join(before.split())
