from concurrent.futures import ThreadPoolExecutor

import kombu

from raptor_review.jobs.transport import Transport


def test_a_reader_that_races_the_writer_gets_every_message_whole_and_in_order(tmp_path):
    options = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path), "polling_interval": 0.001}

    def connect():
        return kombu.Connection(transport=Transport, transport_options=options)

    def write():
        with connect() as connection, connection.SimpleQueue("numbers") as numbers:
            for number in range(200):
                numbers.put(number)

    with ThreadPoolExecutor() as pool, connect() as connection, connection.SimpleQueue("numbers", True) as numbers:
        pool.submit(write)
        assert [numbers.get(timeout=60).payload for _ in range(200)] == list(range(200))
    assert list(tmp_path.iterdir()) == []
