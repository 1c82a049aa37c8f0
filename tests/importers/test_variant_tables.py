import random
from itertools import product

from opbuild.importers.variant_tables import TableField, fold, multiply_out, name_variants


def multiplied(tables):
    return [
        dict(zip(table, values, strict=True))
        for table in tables
        for values in product(*table.values())
    ]


def test_a_product_becomes_one_table_whichever_name_changes_fastest():
    table = {"F": ["ND", "NCHW"], "T": ["float16", "float32", "int8"]}
    rows = [{"T": row["T"], "F": row["F"]} for row in multiplied([table])]
    [folded] = fold(rows)
    assert list(folded.items()) == list(table.items())


def test_any_columns_multiply_back_out_in_their_order():
    generator = random.Random(1)
    everything = multiplied([{"A": "abc", "B": "de", "C": "fgh"}])
    for _ in range(300):
        rows = [row for row in everything if generator.random() < 0.8]
        if generator.random() < 0.3:
            generator.shuffle(rows)
        assert multiplied(fold(rows)) == rows


def test_tensors_that_differ_on_one_soc_get_variants_of_their_own():
    same = ("float16", "float32")
    naming = name_variants(
        {
            TableField(0, "dtype"): {"a": same, "b": same},
            TableField(1, "dtype"): {"a": same},
            TableField(2, "dtype"): {"a": same, "b": same[::-1]},
            TableField(3, "dtype"): {"a": ("int32", "int32")},
        }
    )
    assert [naming.words[TableField(i, "dtype")] for i in range(4)] == ["T1", "T1", "T2", "int32"]


def test_separate_lists_multiply_out_up_to_the_limit():
    pair, other = ("int8", "int16"), ("bool", "int64")
    assert multiply_out([pair, pair, other], 0, limit=2) == [pair, pair, ()]
    first, second = multiply_out([pair, pair], 1, limit=4)
    assert set(zip(first, second, strict=True)) == set(product(pair, pair))
