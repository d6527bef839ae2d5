"""The daily verdict on a real irrigation trial: maize under three treatments, with a thermometer on each of 12 plots.

    python benchmarks/irrigation_trial.py data.xlsx

The truth comes from the recorded irrigations alone. A plot of the wettest treatment counts as watered for five days
after one. A plot of the driest counts as dry from the seventh day, except while all were kept watered for flowering.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta, timezone
from pathlib import Path
from statistics import mean

import openpyxl

NEW_YEARS_EVE = datetime(2018, 12, 31, tzinfo=timezone(timedelta(hours=-7)))
WETTEST, DRIEST = "SWB_90", "SWB_40"
FULL_COVER = range(190, 251)
"""Days of the year. Before and after, the thermometers see soil or dying leaves."""
SCORED = range(195, 251)
FLOWERING = range(215, 241)
ALL_WATERED = range(215, 227)
MIN_IRRIGATION_MM = 10
COLUMNS = ("time", "plot", "canopy_temp_c", "air_temp_c", "humidity_pct", "irradiance_w_m2", "wind_m_s")


def date_of(day: int) -> date:
    return (NEW_YEARS_EVE + timedelta(day)).date()


def table_rows(sheets: dict[str, list[tuple]]) -> list[tuple]:
    weather = {(day, hour): rest for _, day, hour, _, *rest in sheets["weather"]}
    # Hours end their period, so hour 13 of the thermometers and of the weather both cover 12:00 to 13:00.
    canopy = defaultdict(list)
    for _, day, hour, _, plot, celsius in sheets["canopy temperature"]:
        if day in FULL_COVER and celsius is not None:
            canopy[plot, day, hour].append(celsius)
    rows = []
    for (plot, day, hour), values in canopy.items():
        humidity, sunshine_mj, air_c, _, wind_m_s = weather[day, hour]
        time = NEW_YEARS_EVE + timedelta(days=day, hours=hour - 0.5)
        rows.append((time, plot, mean(values), air_c, 100 * humidity, sunshine_mj * 1e6 / 3600, wind_m_s))
    return rows


def true_states(sheets: dict[str, list[tuple]]) -> dict[tuple[str, str], str]:
    """By plot and date."""
    depths_mm = Counter()
    for _, day, _, treatment, depth_mm in sheets["irrigation"]:
        depths_mm[treatment, day] += depth_mm or 0
    states = {}
    for _, treatment, plot in sheets["index"]:
        irrigated = [day for (name, day), mm in depths_mm.items() if name == treatment and mm > MIN_IRRIGATION_MM]
        for day in SCORED:
            days_since = day - max(one for one in irrigated if one <= day)
            if treatment == WETTEST and 1 <= days_since <= 5:
                states[plot, str(date_of(day))] = "unstressed"
            elif treatment == DRIEST and days_since >= 7 and day not in FLOWERING:
                states[plot, str(date_of(day))] = "stressed"
    return states


def verdicts(rows: list[tuple], config: str, has_wind: bool) -> dict[tuple[str, str], str]:
    with tempfile.TemporaryDirectory() as name:
        table, config_path = Path(name) / "trial.csv", Path(name) / "trial.toml"
        with open(table, "w", newline="") as file:
            csv.writer(file).writerows(row if has_wind else row[:-1] for row in [COLUMNS, *rows])
        config_path.write_text(config)
        command = [sys.executable, "-m", "leafstation", "index", table, "--config", config_path, "--daily", "--json"]
        lines = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    return {(day["region"], day["date"]): day["state"] for day in map(json.loads, lines)}


def score(truth: dict[tuple[str, str], str], states: dict[tuple[str, str], str]) -> Counter:
    """Of the days on which the plot's thermometer worked."""
    outcomes = {"mild": "near", "unknown": "silent"}
    scored = [(truth[key], state) for key, state in states.items() if key in truth]
    return Counter("right" if state == right else outcomes.get(state, "wrong") for right, state in scored)


def main(workbook: Path) -> dict[str, Counter]:
    book = openpyxl.load_workbook(workbook, read_only=True)
    sheets = {sheet.title: list(sheet.iter_rows(min_row=2, values_only=True)) for sheet in book}
    _, latitude, longitude, elevation_m, _ = sheets["sites"][0]
    rows, truth = table_rows(sheets), true_states(sheets)
    config = f"[station]\nlatitude = {latitude}\nlongitude = {longitude}\nelevation_m = {elevation_m}\n"
    config += '[thermal]\nuncertainty_k = 0.5\n[crop]\nname = "other"\n'
    # Only days that are past can teach, so the watered ones are copied to before the others.
    shift = timedelta(ALL_WATERED.stop - FULL_COVER.start)
    first, last = date_of(ALL_WATERED[0]), date_of(ALL_WATERED[-1])
    copies = [(time - shift, *rest) for time, *rest in rows if first <= time.date() <= last]
    results = {}
    for has_wind in (False, True):
        wind = "with" if has_wind else "without"
        vouched = f"well_watered = [[{first - shift}, {last - shift}]]\n"
        results[f"Well-watered days, {wind} wind"] = score(truth, verdicts(copies + rows, config + vouched, has_wind))
        tally = results[f"Each wettest plot in turn as the reference, {wind} wind"] = Counter()
        for plot in (plot for _, treatment, plot in sheets["index"] if treatment == WETTEST):
            states = verdicts(rows, f'{config}[[regions]]\nname = "{plot}"\nwell_watered = true\n', has_wind)
            tally += score(truth, {key: state for key, state in states.items() if key[0] != plot})
    return results


if __name__ == "__main__":
    for title, tally in main(Path(sys.argv[1])).items():
        shares = (f"{100 * tally[one] / tally.total():.0f} % {one}" for one in ("right", "near", "silent", "wrong"))
        print(f"{title}: {', '.join(shares)} of {tally.total()} plot-days")
