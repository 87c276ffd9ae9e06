"""Scripts and styles, joined as the server starts, because each request costs a browser more than its bytes do."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

# A script brings in whatever it imports.
SOURCES = {
    "/bundles/site.css": ("css/site.css", "css/queue.css", "accounts/session.css"),
    "/bundles/site.js": ("js/live.js", "js/queue.js", "accounts/session.js"),
    "/bundles/review.css": ("css/review.css",),
    "/bundles/review.js": ("js/review/main.js",),
}
_IMPORT = re.compile(r'^import (?:\{[\w\s,]+\} from )?"(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Bundle:
    text: str
    version: str


@cache
def bundle_at(path: str) -> Bundle:
    files = [settings.ASSETS_DIR / "static" / name for name in SOURCES[path]]
    text = join_modules(files) if path.endswith(".js") else "\n".join(file.read_text("utf-8") for file in files)
    return Bundle(text, hashlib.sha256(text.encode()).hexdigest()[:12])


def join_modules(entries: list[Path]) -> str:
    """One ES module, with each file after those that it imports.

    Files that export share a scope, so no two may declare the same name, and an import cannot rename.
    """
    sources: dict[Path, str] = {}
    order: TopologicalSorter[Path] = TopologicalSorter()
    pending = [entry.resolve() for entry in entries]
    while pending:
        if (file := pending.pop(0)) not in sources:
            sources[file] = file.read_text("utf-8")
            imported = [(file.parent / name).resolve() for name in _IMPORT.findall(sources[file])]
            order.add(file, *imported)
            pending += imported
    bodies = (_IMPORT.sub("", sources[file]) for file in order.static_order())
    return "\n".join(body if _EXPORT.search(body) else f"{{\n{body}}}\n" for body in bodies)


class Bundles(MiddlewareMixin):
    """Answers before any sign-in is looked at, as the other static files are."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path_info not in SOURCES:
            return None
        bundle, kind = bundle_at(request.path_info), "javascript" if request.path_info.endswith(".js") else "css"
        # During an upgrade, a page may ask for a version that this server does not have.
        keep = "public, max-age=31536000, immutable" if request.GET.get("v") == bundle.version else "no-store"
        return HttpResponse(bundle.text, f"text/{kind}; charset=utf-8", headers={"Cache-Control": keep})
