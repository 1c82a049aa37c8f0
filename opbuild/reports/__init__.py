"""The results of tests, and the forms in which people and CI services read them."""
