# @env NOMINATIM_BASE_URL A Nominatim server that you may use, to find streets as well as towns
# @env OPEN_METEO_GEOCODING_BASE_URL=https://geocoding-api.open-meteo.com
# @env WEB_CONTACT Your email address or site, for the User-Agent; free services ask for one
# @meta read-only
import os
import re
from typing import Any

from _http import endpoint, get
from _manners import remembered

Answer = dict[str, Any]


def run(query: str, country_codes: str = "", language: str = "en") -> Answer:
    """Find the latitude and longitude of a place named in words. Gives up to three candidates, best first.

    Args:
        query: The place, then perhaps a comma and its region or country, such as "Springfield, Illinois".
        country_codes: Two-letter codes of the only countries to look in, such as "pl" or "de,at".
        language: The code of the language to name places in.
    """
    query, countries = " ".join(query.split()), country_codes.lower().replace(",", " ").split()
    if not query:
        raise ValueError("The query is empty. Name a place.")
    if not all(re.fullmatch("[a-z]{2}", code) for code in countries):
        raise ValueError(f"{country_codes!r} is not a list of two-letter country codes, such as de,at.")
    if os.environ.get("NOMINATIM_BASE_URL"):
        search, url = _nominatim, endpoint("NOMINATIM_BASE_URL", "/search")
    else:
        search, url = _open_meteo, endpoint("OPEN_METEO_GEOCODING_BASE_URL", "/v1/search")
    question = [url, query.casefold(), countries, language]
    answer: Answer = remembered(question, lambda: search(url, query, countries, language))
    return answer


def _nominatim(url: str, query: str, countries: list[str], language: str) -> Answer:
    params = {"q": query, "format": "jsonv2", "limit": "3", "accept-language": language}
    if countries:
        params["countrycodes"] = ",".join(countries)
    places = [
        {"lat": float(hit["lat"]), "lng": float(hit["lon"]), "name": hit["display_name"], "kind": hit["type"]}
        for hit in get(url, params=params, interval=1).json()
    ]
    return _answer(places, credit="© OpenStreetMap contributors, ODbL")


def _open_meteo(url: str, query: str, countries: list[str], language: str) -> Answer:
    # The service cuts its list to `count` first, and only then keeps to the region after the comma.
    params = {"name": query, "count": 100, "language": re.split("[-_]", language)[0].lower()}
    places = [
        {
            "lat": hit.get("latitude", 0),  # It leaves out any field that is zero or empty.
            "lng": hit.get("longitude", 0),
            "name": ", ".join(dict.fromkeys(hit[part] for part in ("name", "admin1", "country") if hit.get(part))),
            "kind": "settlement" if hit.get("feature_code", "").startswith("PPL") else "place",
        }
        for hit in get(url, params=params, interval=1).json().get("results", [])
        if not countries or hit.get("country_code", "").lower() in countries
    ]
    advice = " This geocoder knows towns but no streets; for those, the user must set NOMINATIM_BASE_URL."
    return _answer(places, credit="Open-Meteo.com and GeoNames, CC BY 4.0", advice=advice)


def _answer(places: list[dict[str, Any]], credit: str, advice: str = "") -> Answer:
    if places:
        return {"found": True, "places": places[:3], "credit": credit}
    return {"found": False, "message": f"No such place was found. Check the spelling, or give fewer details.{advice}"}
