"""Which of a user's columns label the rows, where the authors' rows have names."""

import pytest

from toolrosella.guests.protocol.table_forms import Likeness, Unlabelled, row_labels

BY_STATE = Likeness([("state", "text")], {"murder": "float"}, True)


def labels(**kinds):
    return row_labels(BY_STATE, list(kinds), kinds.get, [])


def test_a_table_with_no_names_keeps_its_row_numbers():
    assert labels(wage="float", urban="text") == []
    assert labels(county="key", wage="float") == ["county"]
    with pytest.raises(Unlabelled):
        labels(wage="float", county="key")
