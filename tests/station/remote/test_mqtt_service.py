import json
import subprocess

from helpers.mqtt import (
    ROOT,
    a_health,
    a_reading,
    a_summary,
    mqtt_station,
    parsed,
    publish_all,
    retained_under,
    sizes_received,
    trees,
)
from helpers.processes import wait_for
from leafstation.storage.store import Store

METERED = {"interval_s": 300}
STATES = ["unstressed", "stressed", "stressed", "mild"]


def four_days_offline(folder, url, **mqtt):
    with mqtt_station(folder, url, mqtt=mqtt) as station:
        for number, state in enumerate(STATES):
            station.turn(finals=[a_summary(state, days_ago=3 - number)], readings=[a_reading()])


def test_every_day_s_summary_survives_an_outage(mosquitto, tmp_path):
    four_days_offline(tmp_path, mosquitto.url)
    with mosquitto.start().subscribed(f"{ROOT}/summaries") as messages, mqtt_station(tmp_path, mosquitto.url) as again:
        wait_for(lambda: len(messages) == 4)
        assert again.store.use(lambda store: store.unsent_summaries(0, 9)) == []
    assert [summary["state"] for summary in parsed(messages)] == STATES
    retained = retained_under(mosquitto, ROOT)
    assert json.loads(retained[f"{ROOT}/canopy/daily"])["state"] == "mild"
    assert f"{ROOT}/summaries" not in retained


def test_every_day_s_summary_reaches_thingsboard_at_its_own_date(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr("leafstation.publishing.thingsboard.VALUES_PER_S", 3000)
    four_days_offline(tmp_path, mosquitto.url, envelope="thingsboard")
    with (
        mosquitto.start().subscribed("#") as messages,
        mqtt_station(tmp_path, mosquitto.url, mqtt={"envelope": "thingsboard"}),
    ):
        wait_for(lambda: len(messages) == 8)
    days = [one for one in parsed(messages) if "daily.state" in one["values"]]
    assert [day["values"]["daily.state"] for day in days] == STATES
    assert [day["ts"] - days[0]["ts"] for day in days] == [number * 86_400_000 for number in range(4)]


def test_a_tree_that_is_gone_clears_its_topics(mosquitto, tmp_path):
    with mqtt_station(tmp_path, mosquitto.start().url) as station:
        station.turn(readings=[a_reading()], summaries=[a_summary()])
        station.service.publisher.flush(60)
    assert len(retained_under(mosquitto, f"{ROOT}/canopy/")) == 2
    with mqtt_station(tmp_path, mosquitto.url, regions=trees("east")) as station:
        # The day that was open when the tree went still ends in a final summary.
        station.turn(finals=[a_summary()], readings=[a_reading("east")])
        wait_for(lambda: [one.region for one in station.store.use(lambda store: store.newest(0))] == ["east"])
        station.service.publisher.flush(60)
    retained = retained_under(mosquitto, "")
    assert {topic for topic in retained if topic.endswith(("/latest", "/daily"))} == {f"{ROOT}/east/latest"}
    components = json.loads(retained["homeassistant/device/leafstation/north-1/config"])["components"]
    assert components["canopy_alert"] == {"platform": "binary_sensor"}
    assert "state_topic" in components["east_alert"]


def test_retained_messages_wait_for_the_refresh_unless_they_are_news(mosquitto, tmp_path):
    with mosquitto.start().subscribed("#") as messages, mqtt_station(tmp_path, mosquitto.url, station=METERED) as one:

        def sent_by(health=None, **reading):
            """The subtopics of one cycle. The reply that follows it shows that it is over."""
            start = len(messages)
            one.turn(health, readings=[a_reading(**reading)])
            wait_for(lambda: one.store.use(Store.backlog) == 0)
            one.service.publisher.reply("{}")
            wait_for(lambda: len(messages) > start and messages[-1].topic.endswith("reply"))
            return sorted(message.topic.rpartition("/")[2] for message in messages[start:-1])

        sent_by()
        assert sent_by() == ["readings"]
        assert sent_by(quality="good", cwsi=0.3) == ["latest", "readings"]
        assert sent_by(quality="good", cwsi=0.31) == ["latest", "readings"]
        assert sent_by(a_health(cameras="fault"), canopy_temp_c=None) == ["health", "latest", "readings"]
        assert sent_by(a_health(cameras="fault"), canopy_temp_c=None) == ["readings"]
        assert sent_by(a_health(cameras="fault"), canopy_temp_c=None) == ["health", "latest", "readings"]
        sent_by(canopy_temp_c=None, id="the last")
        one.service.publisher.flush(60)
    assert json.loads(mosquitto.retained(f"{ROOT}/canopy/latest"))["id"] == "the last"


def test_with_no_refresh_time_every_health_is_sent(mosquitto, tmp_path):
    with (
        mosquitto.start().subscribed(f"{ROOT}/health") as messages,
        mqtt_station(tmp_path, mosquitto.url, station=METERED, mqtt={"refresh_s": 0}) as station,
    ):
        for count in (1, 2, 3):
            station.turn()
            wait_for(lambda count=count: len(messages) == count)


def test_health_tells_a_fleet_the_station_s_clock_and_whether_it_obeys_commands(mosquitto, tmp_path):
    place = {"longitude": -120.5, "timezone": "America/Los_Angeles"}
    with mqtt_station(tmp_path, mosquitto.start().url, station=place) as station:
        station.turn()
        health = json.loads(mosquitto.retained(f"{ROOT}/health"))
    assert [health[key] for key in ("timezone", "solar_offset_h", "commands")] == [place["timezone"], -8.0, False]


def test_two_stations_with_one_id_both_notice(mosquitto, tmp_path, either_protocol):
    with (
        mosquitto.start().subscribed(f"{ROOT}/health") as messages,
        mqtt_station(tmp_path / "first", mosquitto.url, station=METERED) as first,
    ):
        first.turn()
        wait_for(lambda: messages)
        with mqtt_station(tmp_path / "second", mosquitto.url, station=METERED) as second:
            assert first.service.problems()["station id"] is None
            assert second.service.problems()["station id"] is None
            second.turn(a_health(disk_free_mb=1))
            for station in (first, second):
                assert "'north-1'" in wait_for(lambda station=station: station.service.problems()["station id"])


def test_huge_and_deep_payloads_cost_no_memory_and_stop_nothing(
    mosquitto, tmp_path, either_protocol, caplog, monkeypatch
):
    sizes = sizes_received(monkeypatch)
    settings = {"commands": True, "valves": [{"topic": "valve"}]}
    heard = [f"{ROOT}/command", f"{ROOT}/health", "homeassistant/status", "valve"]
    publish = ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(mosquitto.port), "-q", "1"]
    (tmp_path / "huge").write_bytes(b"1" * 20_000_000)
    with (
        mosquitto.start().subscribed(f"{ROOT}/reply") as replies,
        mqtt_station(tmp_path, mosquitto.url, mqtt=settings) as station,
    ):
        for topic in heard:
            subprocess.run([*publish, "-t", topic, "-f", tmp_path / "huge"], check=True)
        for _ in range(25):  # More than the broker lets be in flight, in case it counts those that it drops.
            publish_all(mosquitto.port, {f"{ROOT}/command": b"1" * 200_000}, retain=False)
        publish_all(mosquitto.port, dict.fromkeys(heard, "[" * 15_000), retain=False)
        mosquitto.publish(f"{ROOT}/command", '{"command": "capture", "id": "last"}')
        wait_for(lambda: any(reply["id"] == "last" for reply in parsed(replies)))
        assert station.store.use(Store.irrigations) == []
        assert station.service.problems()["station id"] is None
    assert 15_000 <= max(sizes) < 400_000
    assert "Traceback" not in caplog.text
    assert f"{mosquitto.url}: " not in caplog.text, "the link was lost"


def test_after_a_requested_capture_nothing_is_held_back(mosquitto, tmp_path):
    with mqtt_station(tmp_path, mosquitto.start().url, station=METERED) as station:
        station.turn(readings=[a_reading(id="first")])
        station.service.publisher.flush(60)
        with mosquitto.subscribed(f"{ROOT}/canopy/latest") as latest:
            station.turn(readings=[a_reading(id="requested")], was_requested=True)
            wait_for(lambda: [reading["id"] for reading in parsed(latest)] == ["first", "requested"], 10)
