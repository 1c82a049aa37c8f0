"""The toolchain: compiles, caches and loads authors' C++, and guards calls into it."""
