# @meta read-only
# @meta example {"from_lat": 52.2297, "from_lng": 21.0122, "to_lat": 50.0647, "to_lng": 19.945} => 252 km
# @meta example {"from_lat": 52.23, "from_lng": 21.01, "to_lat": 52.3, "to_lng": 21.05, "locale": "pl-PL"} => 8,2 km
from math import asin, cos, radians, sin, sqrt

from babel import Locale, UnknownLocaleError
from babel.units import format_unit

EARTH_RADIUS = 6_371_008.8  # The mean, in metres.


def run(from_lat: float, from_lng: float, to_lat: float, to_lng: float, locale: str = "en") -> dict[str, float | str]:
    """Get the distance between two points on Earth. It is as the crow flies, not by road: say so when you report it.

    Args:
        from_lat: The first point's latitude in degrees, from -90 to 90.
        from_lng: Its longitude, from -180 to 180.
        to_lat: The second point's latitude.
        to_lng: Its longitude.
        locale: The language and country to write the distance for, such as en-US or pl-PL.
    """
    for lat, lng in (from_lat, from_lng), (to_lat, to_lng):
        if not (abs(lat) <= 90 and abs(lng) <= 180):
            raise ValueError(f"{lat}, {lng} is not on Earth: latitude runs from -90 to 90, longitude from -180 to 180.")
    north, east = radians(to_lat - from_lat), radians(to_lng - from_lng)
    haversine = sin(north / 2) ** 2 + cos(radians(from_lat)) * cos(radians(to_lat)) * sin(east / 2) ** 2
    meters = round(2 * EARTH_RADIUS * asin(min(1, sqrt(haversine))))
    return {"meters": meters, "kilometers": meters / 1000, "readable": _readable(meters, locale)}


def _readable(meters: int, locale: str) -> str:
    try:
        style = Locale.parse(locale.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"There is no locale {locale!r}. Give one such as en-US or pl-PL.") from None
    if meters < 1000:
        return format_unit(meters, "length-meter", "short", locale=style)
    return format_unit(round(meters / 1000, 1 if meters < 100_000 else 0), "length-kilometer", "short", locale=style)
