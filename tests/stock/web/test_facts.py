import os
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stock.web.loopback import Say, load

points = st.tuples(st.floats(-90, 90), st.floats(-180, 180))
ROAD = {"lat": "52.2264", "lon": "20.9843", "display_name": "Kolejowa, Warszawa", "type": "residential"}


@pytest.fixture
def calendar(script, monkeypatch):
    """get_current_date, with the clock stopped late on the last day of 2026."""

    class Stopped(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2026, 12, 31, 23, 30, tzinfo=UTC).astimezone(zone)

    monkeypatch.setattr(load("get_current_date"), "datetime", Stopped)
    return script("get_current_date")


def test_the_date_is_that_of_the_zone(calendar):
    assert calendar.run("Europe/Warsaw") == {
        "date": "2027-01-01",
        "time": "00:30:00",
        "weekday": "Friday",
        "iso_weekday": 5,
        "time_zone": "Europe/Warsaw",
        "local": "2027-01-01T00:30:00+01:00",
        "utc": "2026-12-31T23:30:00Z",
    }


@pytest.mark.parametrize(
    ("zone", "advice"),
    [
        ("new york", "Did you mean America/New_York?"),
        ("Europe/Warsav", "Did you mean Europe/Warsaw?"),
        *((zone, "Give an IANA name, such as Europe/Warsaw.") for zone in ("+02:00", "../x", "\0", "x" * 5000)),
    ],
    ids=lambda text: ascii(text[:15]),
)
def test_an_unknown_zone(zone, advice, calendar):
    assert calendar.error(zone).endswith(advice)


def test_a_zone_in_small_letters(calendar):
    assert calendar.run("utc")["time_zone"] == "UTC"


def test_distances_that_geometry_gives(script):
    distance = script("distance_between").run
    assert distance(0, 0, 90, 0) == {"meters": 10_007_557, "kilometers": 10_007.557, "readable": "10,008 km"}
    assert distance(10, 20, -10, -160)["meters"] == 20_015_114
    assert distance(0, 179.5, 0, -179.5)["meters"] == 111_195
    assert distance(1, 2, 1, 2)["readable"] == "0 m"


@pytest.mark.parametrize(("locale", "text"), [("en-US", "8.3 km"), ("pl-PL", "8,3 km"), ("ru_RU.UTF-8", "8,3 км")])
def test_a_distance_is_written_for_the_locale(locale, text, script):
    assert script("distance_between").run(0, 0, 0.075, 0, locale)["readable"].split() == text.split()


@given(points, points, points)
def test_distance_is_the_same_both_ways_and_no_detour_is_shorter(a, b, c):
    def meters(start, end):
        return load("distance_between").run(*start, *end)["meters"]

    assert meters(a, b) == meters(b, a) <= meters(a, c) + meters(c, b) + 2


def test_a_point_or_locale_that_does_not_exist(script):
    tool = script("distance_between")
    assert tool.error(139.7, 35.7, 0, 0).startswith("139.7, 35.7 is not on Earth")
    assert "not on Earth" in tool.error(0, 0, 0, float("nan"))
    assert tool.error(0, 0, 0, 0, "klingon").startswith("There is no locale 'klingon'")


def test_nominatim(script, server):
    server.will([ROAD])
    assert script("geocode_place").run("Kolejowa & 5, Warszawa", "PL, de", "pl") == {
        "found": True,
        "places": [{"lat": 52.2264, "lng": 20.9843, "name": "Kolejowa, Warszawa", "kind": "residential"}],
        "credit": "© OpenStreetMap contributors, ODbL",
    }
    asked = {"q": "Kolejowa & 5, Warszawa", "countrycodes": "pl,de", "accept-language": "pl"}
    assert server.request.query == {**asked, "format": "jsonv2", "limit": "3"}
    assert server.request.headers["User-Agent"].startswith("toolcrib/")


def test_without_nominatim_open_meteo_gives_the_best_three_in_the_country(script, server):
    town = {"name": "Paris", "longitude": 2.5, "admin1": "Paris", "country": "France", "feature_code": "PPLC"}
    codes = ["US", "FR", "FR", "US", "FR", "FR"]
    server.will({"results": [{**town, "latitude": n, "country_code": code} for n, code in enumerate(codes)]})
    answer = script("geocode_place", NOMINATIM_BASE_URL="").run("Paris", "fr", "fr-CA")
    assert [place["lat"] for place in answer["places"]] == [1, 2, 4]
    assert answer["places"][0] == {"lat": 1, "lng": 2.5, "name": "Paris, France", "kind": "settlement"}
    assert "Open-Meteo" in answer["credit"]
    assert (server.request.path, server.request.query["language"]) == ("/v1/search", "fr")


@pytest.mark.parametrize(("nominatim", "reply"), [(True, []), (False, {"generationtime_ms": 0.1})])
def test_only_open_meteos_empty_answer_names_the_setting_for_streets(nominatim, reply, script, server):
    server.will(reply)
    answer = script("geocode_place", NOMINATIM_BASE_URL=server.url if nominatim else "").run("1 Nowhere Road")
    assert answer["found"] is False
    assert ("NOMINATIM_BASE_URL" in answer["message"]) is not nominatim


def test_answers_are_remembered_for_a_day_and_failures_not_at_all(script, server, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    tool = script("geocode_place")
    server.will(Say("", 503), [ROAD])
    assert "503" in tool.error("Kolejowa")
    assert tool.run("Kolejowa") == tool.run(" kolejowa ")
    assert len(server.requests) == 2
    tool.run("Kolejowa", language="pl")
    assert len(server.requests) == 3

    answers = tmp_path / "cache/geocode_place/answers-v1"
    for file in answers.iterdir():
        os.utime(file, (0, time.time() - 24 * 60 * 60 - 1))
    tool.run("Kolejowa")
    assert (len(server.requests), len(list(answers.iterdir()))) == (4, 1)


def test_a_bad_place_or_country_is_not_asked_about(script, server):
    assert "empty" in script("geocode_place").error(" ")
    assert "two-letter country codes" in script("geocode_place").error("Paris", "France")
    assert not server.requests


def test_the_weather(script, server):
    now = {"temp_C": "-3", "temp_F": "27", "FeelsLikeC": "-8", "humidity": "80", "precipMM": "0.4"}
    now |= {"windspeedKmph": "15", "winddir16Point": "NW", "weatherDesc": [{"value": "Light snow "}]}
    area = {"areaName": [{"value": "Łódź"}], "region": [{"value": ""}], "country": [{"value": "Poland"}]}
    server.will({"current_condition": [now], "nearest_area": [area]})
    assert script("get_current_weather").run("Łódź, PL/?#") == {
        "place": "Łódź, Poland",
        "conditions": "Light snow",
        "temperature_c": -3,
        "temperature_f": 27,
        "feels_like_c": -8,
        "humidity_percent": 80,
        "precipitation_mm": 0.4,
        "wind_kmh": 15,
        "wind_from": "NW",
    }
    assert (server.request.path, server.request.query) == ("/%C5%81%C3%B3d%C5%BA,%20PL%2F%3F%23", {"format": "j1"})


def test_an_unknown_place_is_told_from_a_broken_service(script, server):
    server.will(Say("location not found: no results", 500), Say("Out of capacity", 500))
    assert script("get_current_weather").error("Atlantis").startswith("No place called 'Atlantis'")
    assert script("get_current_weather").error("Lisbon").endswith("500 Internal Server Error: Out of capacity")


@pytest.mark.parametrize("location", ["", " ", ".."])
def test_no_place_does_not_mean_the_users_own(location, script, server):
    assert "Name a town" in script("get_current_weather").error(location)
    assert not server.requests
