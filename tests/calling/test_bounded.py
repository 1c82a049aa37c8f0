from opbuild.runtime.bounded import BoundedDict


def test_a_new_key_replaces_the_oldest():
    remembered = BoundedDict(max_items=2)
    for value, key in enumerate("abbc"):
        remembered[key] = value
    assert remembered == {"b": 2, "c": 3}
