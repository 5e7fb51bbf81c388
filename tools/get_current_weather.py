# @env WTTR_BASE_URL=https://wttr.in
# @meta read-only
from urllib.parse import quote

from _http import endpoint, get

NUMBERS = {
    "temperature_c": "temp_C",
    "temperature_f": "temp_F",
    "feels_like_c": "FeelsLikeC",
    "humidity_percent": "humidity",
    "precipitation_mm": "precipMM",
    "wind_kmh": "windspeedKmph",
}


def run(location: str) -> dict[str, str | float]:
    """Get the weather in a place right now. The result names the place that was matched: check that it is the one.

    Args:
        location: A town, with its state or country if needed, such as "Lisbon" or "Portland, Maine".
    """
    # Given no place, the service would answer for wherever this machine is.
    if not any(character.isalnum() for character in location):
        raise ValueError("The location is empty. Name a town.")
    url = endpoint("WTTR_BASE_URL", "/" + quote(location.strip(), safe=","))
    reply = get(url, params={"format": "j1"}, expect=[404, 500])
    if reply.status == 404 or (reply.status == 500 and "location not found" in reply.text):
        raise LookupError(f"No place called {location!r} was found. Check the spelling, or name a town nearby.")
    if reply.status == 500:
        raise reply.failure()
    report = reply.json()
    now, area = report["current_condition"][0], (report.get("nearest_area") or [{}])[0]
    names = [name["value"] for part in ("areaName", "region", "country") for name in area.get(part, [])]
    return {
        "place": ", ".join(filter(None, names)) or location,
        "conditions": now["weatherDesc"][0]["value"].strip(),
        **{ours: float(now[theirs]) for ours, theirs in NUMBERS.items()},
        "wind_from": now["winddir16Point"],
    }
