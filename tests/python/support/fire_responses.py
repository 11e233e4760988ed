"""Responses in the forms that BRIS and SSB send, and loopback servers that count them from rows."""

import json
from collections import Counter
from datetime import UTC, date, datetime
from itertools import product
from zoneinfo import ZoneInfo

from support.loopback import Response
from wholesum.fire.sources.bris.request import build_aggregate_request

REGION = "KOKkommuneregion0000"
DWELLING_FIRES = "KOSboligbranner0000"
# Every symbol, a former municipality and a subtotal.
SSB_SYMBOL_CELLS = {
    (region, DWELLING_FIRES, year): cell
    for year, cells in {
        "2019": {"EAK": 9, "0101": 4, "0301": (5, "*"), "1101": "-", "EKG01": 9},
        "2024": {"EAK": 3, "3101": 3, "0301": ":", "1101": ".."},
    }.items()
    for region, cell in cells.items()
}


def make_bucket_node(count, children=None):
    return {
        "count": count,
        "calculatedSubAggregationValues": [],
        "value": None,
        "subAggregationBuckets": children or {},
    }


def format_year_key(year):
    return str(int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) * 1000)


def make_bris_response(counts, total=None):
    """From {(label, year): count}."""
    years = {}
    for (label, year), count in counts.items():
        years.setdefault(label, {})[format_year_key(year)] = make_bucket_node(count)
    buckets = {
        label: make_bucket_node(sum(child["count"] for child in items.values()), items)
        for label, items in years.items()
    }
    return {"result": [{"buckets": buckets, "total": sum(counts.values()) if total is None else total}]}


def make_bris_request(question_id="352", years=None, **filter_keys):
    period = years and (date(years[0], 1, 1), date(years[1], 12, 31))
    return build_aggregate_request(question_id, "A question", {"mission_type": "10147", **filter_keys}, period)


def save_json(path, value):
    path.write_text(json.dumps(value))
    return path


def save_bris_import(directory, counts, total=None, request=None):
    """Save reply.json and request.json, and return the arguments of `fire import` and `fire inspect`."""
    body = save_json(directory / "reply.json", make_bris_response(counts, total))
    return ["bris", body, "--request", save_json(directory / "request.json", request or make_bris_request())]


class Bris:
    """`fires` are (label, year, day or None), for the aggregate call; `missions` are (label, UTC time)."""

    def __init__(self, fires=(), missions=(), page_size=200):
        self.fires, self.missions, self.page_size = list(fires), list(missions), page_size
        self.requests = []

    def __call__(self, request):
        body = request.json
        self.requests.append(body)
        first, last = body["periodStart"], body["periodEnd"]
        if request.path.endswith("/missionreports/aggregate"):
            matching_fires = [fire[:2] for fire in self.fires if not first or (fire[2] and first <= fire[2] <= last)]
            return Response(make_bris_response(Counter(matching_fires)))
        hits = [
            {"id": index, "revisedMissionType": label or None, "callTimeUtc": call_time}
            for index, (label, call_time) in enumerate(self.missions)
            if first <= call_time[:10] <= last
        ]
        page = hits[body["skipped"] :][: min(body["hitsToReturn"], self.page_size)]
        return Response({"totalHits": len(hits), "missionReport": page})


def to_oslo_date(call_time):
    return datetime.fromisoformat(call_time).astimezone(ZoneInfo("Europe/Oslo")).date()


def make_json_stat(codes, cell, table="12058", updated=None):
    """`cell` gives a number, a symbol, or both as a pair, for one code of each variable."""
    cells = [cell(*key) for key in product(*codes.values())]
    pairs = [
        cell_value
        if isinstance(cell_value, tuple)
        else (None, cell_value)
        if isinstance(cell_value, str)
        else (cell_value, None)
        for cell_value in cells
    ]
    return {
        "version": "2.0",
        "class": "dataset",
        "label": f"{table}: A table",
        "updated": updated or f"{date.today().year}-01-01T00:00:00Z",
        "id": list(codes),
        "size": [len(items) for items in codes.values()],
        "dimension": {
            name: {"category": {"index": {code: index for index, code in enumerate(items)}}}
            for name, items in codes.items()
        },
        "value": [value for value, _ in pairs],
        "status": {str(index): symbol for index, (_, symbol) in enumerate(pairs) if symbol},
    }


def make_ssb_response(figures, measure=DWELLING_FIRES, year="2022", **options):
    """From {region: cell}."""
    codes = {REGION: list(figures), "ContentsCode": [measure], "Tid": [year]}
    return make_json_stat(codes, lambda region, *_: figures[region], **options)


class Ssb:
    """Both API versions of table 12058, over {(region, measure, year): cell}. Other cells do not apply."""

    def __init__(self, cells, max_cells=800_000, updated=None):
        self.cells, self.max_cells, self.updated = cells, max_cells, updated
        self.queries = []

    def __call__(self, request):
        is_v2 = request.path.endswith(("/metadata", "/data"))
        names = [REGION, "ContentsCode", "Tid"]
        codes = {name: sorted({key[index] for key in self.cells}) for index, name in enumerate(names)}
        if request.method == "GET" and is_v2:
            return Response(make_json_stat(codes, lambda *_: None) | {"value": []})
        if request.method == "GET":
            return Response({"variables": [{"code": name, "values": items} for name, items in codes.items()]})
        if is_v2:
            assert request.query["outputFormat"] == "json-stat2"
            selection = {items["variableCode"]: items["valueCodes"] for items in request.json["selection"]}
        else:
            assert request.json["response"] == {"format": "json-stat2"}
            selection = {items["code"]: items["selection"]["values"] for items in request.json["query"]}
        self.queries.append(selection)
        body = make_json_stat({name: selection[name] for name in names}, lambda *key: self.cells.get(key, "."))
        if len(body["value"]) <= self.max_cells:
            return Response(body | ({"updated": self.updated} if self.updated else {}))
        return (
            Response({"title": "Too many cells selected"}, 400)
            if is_v2
            else Response({"error": "Too many values"}, 403)
        )
