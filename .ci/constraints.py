"""Print the installed version of everything that the project needs, extras included, as a constraints file."""

from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

OLDEST_PYTHON = "3.11.0"


def needed(name: str, extra: str, seen: set[tuple[str, str]]) -> set[str]:
    if (name, extra) not in seen:
        seen.add((name, extra))
        for need in map(Requirement, distribution(name).requires or ()):
            if not need.marker or need.marker.evaluate({"extra": extra}):
                for its_extra in ("", *need.extras):
                    needed(canonicalize_name(need.name), its_extra, seen)
    return {name for name, _ in seen}


def pin(name: str) -> str:
    """A release that needs a newer Python than we do is pinned only there. Elsewhere pip finds an older one."""
    installed = distribution(name)
    limits = [
        f'python_full_version {limit.operator} "{limit.version}"'
        for limit in SpecifierSet(installed.metadata.get("Requires-Python", ""))
        if not limit.contains(OLDEST_PYTHON)
    ]
    return f"{name}=={installed.version}" + (f" ; {' and '.join(limits)}" if limits else "")


# A rebuild runs none of the code that its extra adds.
extras = set(distribution("raptor-review").metadata.get_all("Provides-Extra", [])) - {"rebuild"}
names = set().union(*(needed("raptor-review", extra, set()) for extra in extras))
print("# Made by `make constraints`.", *map(pin, sorted(names - {"raptor-review", "setuptools"})), sep="\n")
