"""The cases of tests.yaml: their data, their golden results and their verdicts."""
