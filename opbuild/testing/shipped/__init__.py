"""The tests that lie beside an operator which is read in place: TTK and ATK case lists."""
