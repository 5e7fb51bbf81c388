# @meta read-only
# @meta example {"time_zone": "Asia/Tokyo"} => +09:00
from datetime import UTC, datetime
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones


def run(time_zone: str | None = None) -> dict[str, str | int]:
    """Get today's date, the weekday and the time, here or in any time zone. Use it rather than guess the date.

    Args:
        time_zone: An IANA name, such as Europe/Warsaw or America/New_York. The user's own zone if left out.
    """
    now = datetime.now(UTC).astimezone(_zone(time_zone) if time_zone else None)
    return {
        "date": f"{now:%Y-%m-%d}",
        "time": f"{now:%H:%M:%S}",
        "weekday": f"{now:%A}",
        "iso_weekday": now.isoweekday(),
        "time_zone": str(now.tzinfo) if time_zone else _local_name() or f"{now:%Z}",
        "local": now.isoformat(timespec="seconds"),
        "utc": f"{now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
    }


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        if same := [zone for zone in available_timezones() if zone.lower() == name.strip().lower()]:
            return ZoneInfo(same[0])
        # People and models often give just the city.
        cities = {zone.rpartition("/")[2].lower(): zone for zone in sorted(available_timezones(), key=len)}
        near = get_close_matches(name[:100].rpartition("/")[2].lower().replace(" ", "_"), cities, n=1, cutoff=0.75)
        advice = f"Did you mean {cities[near[0]]}?" if near else "Give an IANA name, such as Europe/Warsaw."
        raise ValueError(f"There is no time zone {name!r}. {advice}") from None


def _local_name() -> str | None:
    from tzlocal import get_localzone

    try:
        return getattr(get_localzone(), "key", None)
    except (LookupError, ValueError):  # TZ may be a rule, such as CET-1CEST, which has no name.
        return None
