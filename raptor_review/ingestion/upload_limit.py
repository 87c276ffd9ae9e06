from django.core.files.uploadhandler import FileUploadHandler

from extraction.documents.refusal import MAX_BYTES


class StopPastTheLimit(FileUploadHandler):
    """Passes on just enough of an outsized upload for it to be refused, so that it cannot fill the disk."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        return raw_data if start <= MAX_BYTES else None

    def file_complete(self, file_size: int) -> None:
        return None
