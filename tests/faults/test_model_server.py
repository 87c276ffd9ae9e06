import pytest

from tests.extraction.engines.generative.fake_server import DROP, fake_server, says
from tests.faults.office import SERVE, Office
from tests.support.factories import SCHEMA
from tests.support.servers import wait_for
from tests.support.site import Site

pytestmark = pytest.mark.slow


def test_the_model_server_is_away_for_a_while(tmp_path):
    answer = says({key: {"value": None} for key in SCHEMA.by_key} | {"surname": {"value": "Okafor"}})
    with fake_server(DROP) as server:
        office = Office(Site(tmp_path, ENGINE="served", MODEL="invented", SERVED_URL=f"{server.address}/v1"))
        with office.site.serving(*SERVE):
            referral = office.send()
            wait_for(lambda: office.get(referral)["progress"] == "Waiting to try again", "a failed try", 300, every=1)
            server.script = (answer,)
            office.assert_sound()
            assert office.get(referral)["fields"]["surname"]["value"] == "Okafor"
