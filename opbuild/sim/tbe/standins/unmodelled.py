"""A vendor name that may be imported and passed around, but not used."""

from typing import Any, NoReturn

from opbuild.sim.source import unsupported


class Unmodelled:
    def __init__(self, name: str) -> None:
        self._dotted_name = name

    def __repr__(self) -> str:
        return f"<{self._dotted_name}, not modelled>"

    def __getattr__(self, name: str) -> "Unmodelled":
        if name.startswith("__"):
            raise AttributeError(name)
        return Unmodelled(f"{self._dotted_name}.{name}")

    def __hash__(self) -> int:
        return hash(self._dotted_name)

    def __instancecheck__(self, value: object) -> bool:
        # A plain value is no instance of a vendor class. One of opbuild's objects might be.
        if type(value).__module__.startswith("opbuild."):
            self._refuse()
        return False

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        """A class may derive from this, as long as nobody makes an instance."""
        return (type("UnmodelledBase", (), {"__new__": self._refuse}),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise unsupported(self._dotted_name)

    __call__ = __bool__ = __str__ = __format__ = __index__ = __float__ = _refuse
    __len__ = __iter__ = __contains__ = __getitem__ = __setitem__ = __enter__ = __exit__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __pow__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = _refuse
