"""What reading an operator needs to know about its project."""

from collections.abc import Collection

from opbuild.model.project import Settings
from opbuild.spec.overlays import SocName, family_of


class ProjectContext:
    def __init__(self, settings: Settings, files: Collection[str] = ()) -> None:
        self.settings = settings
        # Those that were looked at to read the settings.
        self.files = files
        self.chips = settings.chip_table()
        # The project's SoCs, grouped by the information library that they share.
        self.families: dict[str, tuple[str, ...]] = {}
        for name in settings.socs:
            family = family_of(self.chips, name)
            self.families[family] = (*self.families.get(family, ()), name)

    def chips_to_test(self, soc: SocName) -> tuple[str, ...]:
        """A short name means the project's chips of that family, where it lists any."""
        if soc.name != soc.family:
            return (soc.name,)
        return self.families.get(soc.family, (soc.family,))
