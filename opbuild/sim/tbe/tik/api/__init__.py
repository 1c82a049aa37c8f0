"""The methods of `Tik`, one family to a module. `instance` puts them together."""
