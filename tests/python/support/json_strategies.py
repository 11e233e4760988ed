"""Hypothesis strategies for JSON values, weighted toward the keys and scalars that need special handling."""

from hypothesis import strategies as st

KEYS = st.sampled_from(
    ["_id", "_parent", "_pos", "value", "_value", "_kind", "_key", "_entries", "entries", "a", "A", "a|n", "a|type", ""]
    + [
        "a_b",
        "b",
        "a_arr",
        "a.b",
        "k" * 70,
        "k" * 71,
        "é" * 40,
        'q"',
        "q'",
        "{{ x }}",
        "?",
        "%s",
        "\0",
        "\uf026",
        "xmin",
    ]
)
SCALARS = st.one_of(
    st.sampled_from([None, True, False, 0, 1, "", "7", "\0", "a\0\\u0000", "\uf02612", "\udc00", "\\.", '"\r\n,']),
    st.sampled_from([2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63), 2**63, 2**64 + 1, 0.5, -0.0, 1e300]),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=4),
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner), max_leaves=12)
RECORDS = st.lists(st.dictionaries(KEYS, VALUES, min_size=2, max_size=6) | VALUES, min_size=4, max_size=10)
