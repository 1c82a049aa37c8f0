"""Which core runs next, what cores wait for, and what their flags put in order."""
