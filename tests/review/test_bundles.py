import re

from raptor_review.review.bundles import join_modules
from tests.support.factories import make_referral


def test_the_review_screen_takes_four_small_files_that_a_browser_keeps(signed_in):
    page = signed_in.get(f"/referrals/{make_referral().pk}/").text
    addresses = re.findall(r'<(?:script|link)[^>]* (?:src|href)="(/[^"]+)"', page)
    signed_in.logout()
    replies = [signed_in.get(address) for address in addresses]
    assert [reply["Cache-Control"] for reply in replies] == ["public, max-age=31536000, immutable"] * 4
    assert sum(len(reply.content) for reply in replies) < 250_000
    assert not any(re.search(r"^import ", reply.text, re.MULTILINE) for reply in replies)


def test_a_bundle_is_not_kept_under_another_versions_address(client):
    assert client.get("/bundles/site.css?v=older")["Cache-Control"] == "no-store"


def test_each_module_comes_once_and_after_what_it_imports(tmp_path):
    (tmp_path / "main.js").write_text('import {\n  b,\n} from "./b.js";\nimport "./a.js";\nconst own = b;\n')
    (tmp_path / "b.js").write_text('import { a } from "./a.js";\nexport const b = a;\n')
    (tmp_path / "a.js").write_text("export const a = 1;\n")
    joined = join_modules([tmp_path / "main.js"])
    assert " ".join(joined.split()) == "export const a = 1; export const b = a; { const own = b; }"
