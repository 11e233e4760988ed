from datetime import date

import pytest

from wholesum.database.quoting import bind_parameters


@pytest.mark.parametrize("text", ['"why?"', '"a""?"', "'it''s?'", "-- it's ?\n", "/* it's\n? */"])
def test_a_question_mark_in_quotes_or_a_comment_is_not_a_parameter(text):
    assert bind_parameters(f"select ?, {text}, ?", [1, "?'"]) == f"select 1, {text}, '?'''"


def test_parameters_keep_their_types():
    assert bind_parameters("? -? ?", [None, -1, date(2020, 1, 2)]) == "null -(-1) date '2020-01-02'"


@pytest.mark.parametrize("parameters", [[1], [1, 2, 3]])
def test_the_number_of_parameters_must_match(parameters):
    with pytest.raises(ValueError):
        bind_parameters("select ?, ?", parameters)
