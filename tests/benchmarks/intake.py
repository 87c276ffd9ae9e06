"""A real `raptor serve` taking files in while it reads them: uploads, refusals at the limits, and a full folder.

python -m tests.benchmarks.intake SET [--files 1000] [--uploads 24]
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from PIL import Image

from extraction.documents.refusal import MAX_BYTES
from extraction.labelled_set import read_labels
from tests.support import files
from tests.support.site import PASSWORD, Site, wait_until_read


def megabytes(site):
    """For each of the site's processes."""
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = [tuple(map(int, line.split())) for line in listed.splitlines()]
    found, parents = {}, {site.process.pid}
    while children := {pid: size / 1024 for pid, parent, size in rows if parent in parents}:
        found, parents = found | children, set(children)
    return found


def timed(call, *args, **options):
    started = time.perf_counter()
    reply = call(*args, **options)
    return reply, 1000 * (time.perf_counter() - started)


def spread(times):
    ordered = sorted(times)
    return (
        f"median {statistics.median(times):.0f} ms, 95th {ordered[len(times) * 95 // 100]:.0f}, worst {max(times):.0f}"
    )


def refusals(site, api):
    dot = Image.new("1", (8, 8))
    past_the_limits = {
        "101 MB": files.pdf() + bytes(MAX_BYTES + 1024**2),
        "a PDF of 1,000 pages": files.pdf(1000),
        "a TIFF of 500 pages": files.saved(dot, "TIFF", save_all=True, append_images=[dot] * 499),
        "a PNG of 400 megapixels": files.saved(Image.new("1", (20_000, 20_000)), "PNG", compress_level=1),
    }
    for name, data in past_the_limits.items():
        with ThreadPoolExecutor() as pool:
            sending, peak = pool.submit(timed, api.post, "referrals/", files={"file": ("referral", data)}), 0
            while not (peak and sending.done()):
                peak = max(peak, *megabytes(site).values())
                time.sleep(0.01)
        reply, took = sending.result()
        assert reply.status_code == 400, reply.text
        yield f"Refusing {name}: {took:.0f} ms, largest process {peak:.0f} MB. {reply.json()['detail']}"


def uploads(api, documents):
    replies = [timed(api.post, "referrals/", files={"file": ("referral", data)}) for data in documents]
    assert {reply.status_code for reply, _ in replies} == {201}
    return f"{len(replies)} uploads, while those before are being read: {spread([took for _, took in replies])}"


def full_folder(site, watched, documents, count):
    with httpx.Client(base_url=site.address, trust_env=False, timeout=60) as browser:
        browser.get("/accounts/login/")
        account = {"username": "lead", "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        browser.post("/accounts/login/", data=account)
        for number in range(count):
            # Readers ignore what follows a file's end, and it makes each a different file.
            (watched / str(number)).write_bytes(documents[number % len(documents)] + f"\n%{number}".encode())
        started, times, early = time.monotonic(), [], None
        while left := sum(path.name.isdecimal() for path in watched.iterdir()):
            reply, took = timed(browser.get, "/referrals/1/")
            assert reply.status_code == 200
            times.append(took)
            early = early or (left < 0.9 * count and megabytes(site))
            time.sleep(0.5)
    late = megabytes(site)
    assert len(list(watched.glob("stored/*/*/*"))) == count
    yield f"A folder of {count} files: {time.monotonic() - started:.0f} s. The review screen meanwhile: {spread(times)}"
    sizes = ", ".join(f"{size:.0f} to {late[pid]:.0f}" for pid, size in (early or late).items() if pid in late)
    yield f"Each process's memory in MB, from a tenth of the way to the end: {sizes}"


def measure(asked, folder):
    documents = [(asked.set / document.file).read_bytes() for document in read_labels(asked.set)]
    (watched := folder / "watched").mkdir()
    site = Site(folder, WATCH_FOLDER=watched)
    with site.serving():
        api = site.add_person("lead", "lead")
        yield from refusals(site, api)
        yield uploads(api, documents[: asked.uploads])
        wait_until_read(api, 1)
        yield from full_folder(site, watched, documents, asked.files)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--uploads", type=int, default=24)
    with tempfile.TemporaryDirectory() as folder:
        for line in measure(parser.parse_args(), Path(folder)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
