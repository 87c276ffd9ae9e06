from datetime import UTC, datetime

import pytest

from extraction.documents import Kind, Refused, inspect, open_pages
from tests.support import files

DELIVERED = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def read(message):
    return inspect(bytes(message)).email


def contents(email):
    return {attachment.name: attachment.data for attachment in email.attachments}


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf", b"\r\n", b"From gp Mon Mar  2 09:30:00 2026\n"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_saved_email_gives_its_words_files_and_the_servers_time(prefix, line_end):
    attached = {"Siân.pdf": files.pdf()}
    stamps = {"Received": "from a by b; Mon, 2 Mar 2026 10:30:00 +0100", "Date": "Sun, 1 Feb 2026 00:00:00 +0000"}
    message = files.message("FIT is 120 µg/g", attached, subject="Siân", **stamps)
    email = read(prefix + bytes(message).replace(b"\n", line_end))
    assert (email.sender, email.subject) == ("Invented Surgery <gp@surgery.example>", "Siân")
    assert (email.text, email.delivered_at, contents(email)) == ("FIT is 120 µg/g", DELIVERED, attached)


def test_spaces_after_a_header_and_an_encoded_forward_are_no_obstacle():
    inner = files.message(files={"a.pdf": (data := files.pdf())})
    outer = files.message(files={"forwarded": bytes(inner).replace(b": base64", b": base64 ")})
    (forwarded,) = read(bytes(outer).replace(b"application/octet-stream", b"message/rfc822")).attachments
    assert contents(read(forwarded.data)) == {"a.pdf": data}


def test_an_outlook_message_gives_the_same():
    attached = {"Siân.pdf": files.pdf(), "page.jpg": files.photo()}
    found = inspect(files.outlook_message("FIT is 120 µg/g", attached | {"logo.jpg": files.photo((90, 40))}, DELIVERED))
    assert (found.kind, found.email.sender, found.email.text) == (Kind.MSG, "gp@surgery.example", "FIT is 120 µg/g")
    assert (found.email.delivered_at, contents(found.email)) == (DELIVERED, attached)


def test_an_outlook_message_can_forward_another_and_link_to_a_file():
    inner = {"a.pdf": files.pdf()}
    attached = contents(read(files.outlook_message("See these", {"Fwd": inner, "on the drive.pdf": None}, DELIVERED)))
    assert (contents(read(attached["Fwd"])), attached["on the drive.pdf"]) == (inner, b"")


def test_html_is_read_as_it_is_shown():
    message = files.message("View this in HTML.")
    message.add_alternative(
        "<style>p {}</style><!-- unseen --><p>FIT\n&lt;10 <s>100</s></p>x10<sup>9</sup>"
        "<table><tr><td>Hb</td><td>98</td></tr></table>",
        subtype="html",
        charset="cp1252",
    )
    assert read(message).text == "FIT <10 [crossed out: 100]\nx10^9\nHb\t98"


def test_logos_are_left_out_but_a_photo_sent_inline_is_not():
    message, page = files.message(), files.photo((900, 1200))
    for number, picture in enumerate([files.photo((200, 80)), files.photo((1800, 620)), page]):
        message.add_related(picture, "image", "jpeg", cid=f"<{number}>")
    message.add_attachment(files.photo((120, 120)), "image", "jpeg", filename="image001.jpg")
    message.add_attachment(b"signed", "application", "pkcs7-signature", filename="smime.p7s")
    email = read(message)
    assert (list(contents(email).values()), email.pictures_left_out) == ([page], 3)


def test_text_after_an_attachment_is_kept():
    message = files.message("Before", {"a.pdf": files.pdf()})
    message.add_attachment("After", filename="ATT00001.txt")
    assert (read(message).text, list(contents(read(message)))) == ("Before\n\nAfter", ["a.pdf"])


def test_the_pages_of_an_email_are_those_of_its_attachments_and_of_what_it_forwards(caplog):
    message = files.message(files={"page.jpg": files.photo(), "locked.pdf": files.locked_pdf()})
    message.add_attachment(files.message(files={"letter.pdf": files.pdf(2)}))
    assert [bool(page.words) for page in open_pages(bytes(message))] == [False, True, True]
    assert "needs a password" in caplog.text


def test_an_email_with_nothing_to_read_says_why():
    sealed = files.message()
    sealed.set_content(b"sealed", "application", "pkcs7-mime")
    nested = files.message(files={"a.pdf": files.pdf()})
    for _ in range(5):
        inner, nested = nested, files.message()
        nested.add_attachment(inner)
    locked = files.message(files={"a.pdf": files.locked_pdf()})
    causes = {"no attachment": files.message(), "password": locked, "encrypted": sealed, "too many others": nested}
    for cause, message in causes.items():
        with pytest.raises(Refused, match=cause):
            next(open_pages(bytes(message)))
