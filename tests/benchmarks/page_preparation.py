"""What preparing a page costs, beside a bare decode or render of the same file. The target is at most 1.5 times.

python -m tests.benchmarks.page_preparation SET [--repeats N]

Every document in the labelled set is measured as it is. Its first scan is also saved again in other ways.
"""

import argparse
import io
import time
from collections import defaultdict
from pathlib import Path

import pymupdf
from PIL import Image, ImageSequence

from extraction.documents import Kind, inspect, open_pages
from extraction.documents.page import standard_size
from extraction.labelled_set import read_labels
from tests.support.files import saved


def bare(data, kind):
    if kind is not Kind.PDF:
        for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data))):
            frame.load()
        return
    with pymupdf.open(stream=data) as document:
        for page in document:
            scale = standard_size(page.rect.width, page.rect.height)[0] / page.rect.width
            page.get_pixmap(matrix=pymupdf.Matrix(scale, scale)).pil_image()
    pymupdf.TOOLS.store_shrink(100)


def ours(data, kind):
    for _ in open_pages(data):
        pass


def saved_again(scan):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    at_300, at_600 = scan.resize((2480, 3508)), scan.resize((4961, 7016))

    def bilevel(image, **options):
        return saved(image.convert("1", dither=Image.Dither.NONE), "TIFF", compression="group4", **options)

    yield "JPEG, 300 dpi", saved(at_300, "JPEG", quality=85)
    yield "JPEG, 600 dpi", saved(at_600, "JPEG", quality=85)
    yield "JPEG photo, 12 MP, sideways", saved(scan.resize((4032, 3024)), "JPEG", quality=92, exif=sideways)
    yield "PNG, 300 dpi", saved(at_300, "PNG", compress_level=1)
    yield "PNG, transparent", saved(scan.convert("RGBA"), "PNG", compress_level=1)
    yield "HEIC", saved(scan, "HEIF")
    yield "PDF scan, 300 dpi", saved(at_300, "PDF", resolution=300)
    yield "TIFF bilevel, 300 dpi", bilevel(at_300)
    yield "TIFF standard fax", bilevel(scan.resize((1728, 1146)), dpi=(204, 98))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    asked = parser.parse_args()
    groups, scan = defaultdict(list), None
    for document in read_labels(asked.set):
        data = (asked.set / document.file).read_bytes()
        page = next(open_pages(data))
        groups[f"the set's {inspect(data).kind.name}{', born digital' * bool(page.words)}"].append(data)
        scan = scan or (None if page.words or page.image.mode != "RGB" else page.image)
    groups |= {name: [data] for name, data in saved_again(scan or page.image.convert("RGB"))}

    print(f"{'CPU ms a page':32}{'bare':>8}{'ours':>8}{'ratio':>8}")
    for name, files in groups.items():
        found = [inspect(data) for data in files]
        best = {bare: float("inf"), ours: float("inf")}
        for prepare in [bare, ours] * asked.repeats:
            started = time.process_time()
            for data, inspection in zip(files, found, strict=True):
                prepare(data, inspection.kind)
            best[prepare] = min(best[prepare], time.process_time() - started)
        each = 1000 / sum(inspection.pages for inspection in found)
        print(f"{name:32}{best[bare] * each:8.1f}{best[ours] * each:8.1f}{best[ours] / best[bare]:8.2f}")


if __name__ == "__main__":
    main()
