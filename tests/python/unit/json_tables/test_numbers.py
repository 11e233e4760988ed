"""A number is a double only if that double prints as the same number."""

import random

import numpy as np
import pytest

from wholesum.json_tables.model import NumberText
from wholesum.json_tables.shred import numbers
from wholesum.json_tables.shred.numbers import has_inexact_numbers, parse_fraction, parse_integer

INEXACT = """99999999999999.99 99999999999999.91 999999999999999.88 9007199254740993.0 9007199254740993e0 1e-400 4e-324
0.12345678901234567 -1.2345678901234567E-5 0.1000000000000000055511151231257827 -9223372036854775809
18446744073709551616 123456789.12345677""".split()
EXACT = """0.1 0.30000000000000004 0.10000000000000001 -65.613616999999977 1686000000.1234567 99999999999999.98 1e-300
1.5000000000000000000 0.000000000000000000000000000001 -9223372036854775808 1234567890123456789 5e-324 0e-999""".split()


def is_kept_as_text(literal):
    return isinstance((parse_integer if literal.lstrip("-").isdigit() else parse_fraction)(literal), NumberText)


@pytest.mark.parametrize("literal", INEXACT + EXACT)
def test_a_number_is_classified(literal):
    assert is_kept_as_text(literal) == (literal in INEXACT)
    for template in ("%s", '{"a":%s}', '[0.5, "v 1.2.3.4.5.6.7.8.9",%s\n]'):
        assert has_inexact_numbers((template % literal).encode()) == (literal in INEXACT)


def test_the_vectorized_check_clears_only_exact_numbers():
    rng = random.Random(1)
    doubles = [rng.random() * 10 ** rng.randrange(-3, 13) for _ in range(3000)]
    printed = [text for text in map(repr, doubles) if "e" not in text]
    literals = printed + [f"{value:.{rng.randrange(2, 20)}f}" for value in doubles]
    literals += [text[:-1] + rng.choice("0123456789") for text in printed]
    ends = np.cumsum([len(literal) + 1 for literal in literals]) - 1
    data = np.frombuffer((" ".join(literals) + " ").encode(), np.uint8)
    is_cleared = numbers._find_exact_runs(data, ends - list(map(len, literals)), ends)
    assert not any(is_kept_as_text(literal) for literal, cleared in zip(literals, is_cleared, strict=True) if cleared)
    assert is_cleared[: len(printed)].mean() > 0.95
