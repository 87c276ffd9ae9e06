"""Times the whole of `raptor extract`, start-up included, beside stock RapidOCR merely reading the same scans.

python -m tests.benchmarks.extraction_speed SET --peer STOCK_OCR_SCRIPT
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pymupdf

from extraction.labelled_set import read_labels


def timed_extract(files):
    """Seconds, pages and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("raptor"), "extract", *files], stdout=subprocess.PIPE)
    pages = sum(len(json.loads(line)["pages"]) for line in process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, pages, usage.ru_maxrss // 1024


def report(name, files):
    seconds, pages, megabytes = timed_extract(files)
    print(f"{name}: {pages} pages in {seconds:.1f} s, {seconds / pages:.2f} s a page, peak {megabytes} MB")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--peer", type=Path, required=True)
    args = parser.parse_args()
    documents = read_labels(args.set)
    scans = [args.set / each.file for each in documents if "digital" not in each.tags]
    ours = report("scanned", scans)
    report("born-digital", [args.set / each.file for each in documents if "digital" in each.tags])
    stock = json.loads(subprocess.check_output([sys.executable, args.peer, *scans]))
    theirs = stock["seconds"]
    print(f"stock RapidOCR: {theirs / stock['pages']:.2f} s a page; we are {theirs / ours:.2f}x as fast")
    with tempfile.TemporaryDirectory() as folder, pymupdf.open(next(s for s in scans if s.suffix == ".pdf")) as source:
        for pages in (1, 4, 40):
            with pymupdf.open() as long:
                for page in range(pages):
                    long.insert_pdf(source, from_page=page % len(source), to_page=page % len(source))
                long.save(path := Path(folder) / f"{pages}.pdf")
            report("one file", [path])


if __name__ == "__main__":
    main()
