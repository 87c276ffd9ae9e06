"""What a quick look at a file finds."""

from dataclasses import dataclass
from datetime import datetime

from extraction.documents.kinds import Kind


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Email:
    """`attachments` leaves out logos and other pictures too small to be a page."""

    sender: str
    subject: str
    text: str
    delivered_at: datetime | None
    attachments: tuple[Attachment, ...]
    pictures_left_out: int


@dataclass(frozen=True, slots=True)
class Inspection:
    """`pages` is None where only a full conversion would tell."""

    kind: Kind
    pages: int | None = None
    email: Email | None = None

    @property
    def media_type(self) -> str:
        return self.kind.media_type
