"""Where files are kept: in the data folder, unless a URL names an S3 bucket."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from raptor_review.settings import environment


@dataclass(frozen=True, slots=True)
class Bucket:
    server: str
    name: str
    region: str
    access_key: str
    secret_key: str = field(repr=False)
    ca_bundle: str = ""


def backend(url: str) -> dict[str, Any]:
    if not url:
        return {"BACKEND": "raptor_review.storage.disk.DiskStorage"}
    if not environment.is_private(url):
        raise ImproperlyConfigured("RAPTOR_S3_URL must start with https://, as patient data is sent to it.")
    address = urlsplit(url)
    if not (name := address.path.strip("/")) or "/" in name:
        raise ImproperlyConfigured("RAPTOR_S3_URL must be a server and a bucket, like https://s3.example.org/raptor.")
    # Left without keys, the client would go looking for some, on the network too.
    keys = environment.text("S3_ACCESS_KEY"), environment.text("S3_SECRET_KEY")
    if not all(keys):
        raise ImproperlyConfigured("RAPTOR_S3_URL needs RAPTOR_S3_ACCESS_KEY and RAPTOR_S3_SECRET_KEY.")
    server, region = f"{address.scheme}://{address.netloc}", environment.text("S3_REGION", "us-east-1")
    bucket = Bucket(server, name, region, *keys, environment.text("S3_CA_BUNDLE"))
    return {"BACKEND": "raptor_review.storage.bucket.BucketStorage", "OPTIONS": {"bucket": bucket}}


MEDIA_ROOT = environment.data_folder("files")
FILE_UPLOAD_TEMP_DIR = environment.data_folder("uploads")
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES = {
    "default": backend(environment.text("S3_URL")),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
