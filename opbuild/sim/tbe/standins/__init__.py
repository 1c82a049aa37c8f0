"""Stand-ins for the vendor's `tbe`, `te` and `topi` packages. `table` says which name is where."""
