import math

from dialog.errors import InputError, Location


def parse_weight(text: str, location: Location) -> float:
    try:
        weight = float(text.strip("/ ").rstrip("fFdD"))
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise InputError(f"the weight {text} is not a number of zero or more", location)
    return weight
