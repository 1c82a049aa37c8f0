"""Prints the table of modelled calls for docs/ascendc.md: python -m opbuild.sim.ascendc.support"""

from collections import Counter, defaultdict

from opbuild.sim.ascendc.bridge.table import calls


def support_table() -> str:
    families: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for call in calls():
        if call.namespace != "opbuild":
            families[call.family][call.name] += 1
    rows = ["| Family | Calls, with their number of overloads |", "|---|---|"]
    for family, names in sorted(families.items()):
        listed = (
            f"`{name}`" + (f" {count}" if count > 1 else "")
            for name, count in sorted(names.items())
        )
        rows.append(f"| {family} | {', '.join(listed)} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(support_table())
