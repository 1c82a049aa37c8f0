"""The checks that look at more than one instruction."""
