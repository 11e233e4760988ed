"""Normattiva's open-data API on loopback, as its manual and recorded responses describe it."""

import io
import re
import uuid
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from support.loopback import Response, serve_loopback

PREFIX = "/t/normattiva.api/bff-opendata/v1/api/v1"
STEPS = {
    "search": "POST /ricerca/avanzata",
    "amended": "POST /ricerca/aggiornati",
    "request": "POST /ricerca-asincrona/nuova-ricerca",
    "confirm": "PUT /ricerca-asincrona/conferma-ricerca",
    "poll": "GET /ricerca-asincrona/check-status/",
    "download": "GET /collections/download/collection-asincrona/",
    "catalog": "GET /collections/collection-predefinite",
    "collection": "GET /collections/download/collection-preconfezionata",
    "storage": "GET /storage/",
}
FIREWALL = Response('{"status": "KO", "supportId": "42", "message": "bloccata"}', 409, {"Content-Type": "text/html"})
EXPIRED = Response({"message": "token non trovato", "code": "1204"}, 404)
OVERLOADED = Response({"stato": 5, "descrizioneStato": "Sovraccarico", "descrizioneErrore": None}, 503)
MEMBER = re.compile(r"(.+)_(\d{8})_(\d+)/([\d-]{10})_([^_]+)_")


def truncate_response(response):
    """A fault: the correct response, but the connection drops half-way."""
    return Response(response.body, response.status, response.headers, cut_at=len(response.body) // 2)


def make_member(number, day, act_type="LEGGE"):
    """Return the one export member of an act, for `Normattiva.publish`."""
    codice = f"{'G' if act_type == 'LEGGE' else 'D'}{day:%y}{number:04d}"
    return {f"{act_type}_{day:%Y%m%d}_{number}/{day}_{codice}_ORIGINALE_V0.xml": f"<a>{number}</a>"}


def make_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


@dataclass
class ServedAct:
    """With no members, the search lists the act and the export leaves it out."""

    act_type: str
    act_date: date
    number: int
    gu_date: date
    codice: str
    members: dict = field(default_factory=dict)
    modified: date | None = None

    def to_item(self):
        return {
            "codiceRedazionale": self.codice,
            "dataGU": str(self.gu_date),
            "denominazioneAtto": self.act_type,
            "descrizioneAtto": f"{self.act_type} {self.act_date}, n. {self.number}",
            "annoProvvedimento": str(self.act_date.year),
            "meseProvvedimento": str(self.act_date.month),
            "giornoProvvedimento": str(self.act_date.day),
            "numeroProvvedimento": str(self.number),
            "dataUltimaModifica": self.modified and str(self.modified),
            "ultimiAttiModificanti": self.modified and f"{self.modified:%y}G00001",
        }

    def matches(self, filters, published):
        """Unknown filter names are dropped. Of the possible interpretations of the bounds, this takes the narrowest."""
        values = {name: int(value) for name, value in self.to_item().items() if name.endswith("Provvedimento")}
        values["denominazioneAtto"] = self.act_type
        return all(filters.get(name, value) == value for name, value in values.items()) and _is_between(
            self.gu_date, filters.get(f"dataInizio{published}"), filters.get(f"dataFine{published}")
        )


def _is_between(day, start, end):
    midnight_in_rome = f"{day - timedelta(days=1)}T22:00:00Z"
    return (start or "") <= midnight_in_rome and f"{day}T12:00:00Z" < (end or "9")


class Normattiva:
    """`faults[step]` queues responses, or functions of the correct response, to send instead. None is no fault."""

    def __init__(self):
        self.url = None
        self.acts = {}
        self.collections = {}
        self.max_amended = 7000
        self.faults = defaultdict(list)
        self.calls = defaultdict(list)
        self._jobs = {}

    def publish(self, members):
        """Offer export members, given as {name: bytes}, grouped into acts by their names."""
        for name, content in members.items():
            act_type, day, number, gu_date, codice = MEMBER.match(name).groups()
            act = ServedAct(act_type, date.fromisoformat(day), int(number), date.fromisoformat(gu_date), codice)
            self.acts.setdefault(codice, act).members[name] = content

    @property
    def exports(self):
        """The filters of each export that was asked for."""
        return [request.json["parametriRicerca"] for request in self.calls["request"]]

    def handle(self, request):
        line = f"{request.method} {request.path.removeprefix(PREFIX)}"
        step = next((step for step, start in STEPS.items() if line.startswith(start)), None)
        if step is None:
            return Response({"timestamp": 0, "status": 404, "error": "Not Found", "path": request.path}, 404)
        if request.method == "GET" and request.headers.get("Content-Type") == "application/json":
            return FIREWALL
        self.calls[step].append(request)
        fault = self.faults[step].pop(0) if self.faults[step] else None
        if isinstance(fault, Response):
            return fault
        response = getattr(self, f"_handle_{step}")(request)
        return fault(response) if fault else response

    def _handle_search(self, request):
        if "paginazione" not in request.json:
            return Response({"message": "Errore generico", "code": 1000}, 500)
        page, size = (request.json["paginazione"][name] for name in ("paginaCorrente", "numeroElementiPerPagina"))
        matches = [act for act in self.acts.values() if act.matches(request.json, "PubProvvedimento")]
        return _make_listing(matches[(page - 1) * size : page * size], len(matches), -(-len(matches) // size), page)

    def _handle_amended(self, request):
        start, end = request.json["dataInizioAggiornamento"], request.json["dataFineAggiornamento"]
        days = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).days
        matches = [act for act in self.acts.values() if act.modified and _is_between(act.modified, start, end)]
        for code, is_broken in {"1503": days < 0, "1501": days >= 365, "1502": len(matches) > self.max_amended}.items():
            if is_broken:
                return Response({"message": "richiesta non valida", "code": code}, 400)
        return _make_listing(matches, len(matches), 1, 1)

    def _handle_request(self, request):
        if request.json["formato"] not in ("AKN", "JSON", "XML"):
            return Response({"message": "formato non valido", "code": "1003"}, 400)
        matches = [act for act in self.acts.values() if act.matches(request.json["parametriRicerca"], "Pubblicazione")]
        token = str(uuid.uuid4())
        self._jobs[token] = {"members": _select_members(matches, request.json["richiestaExport"]), "state": 0}
        return Response(token, 202)

    def _handle_confirm(self, request):
        job = self._jobs.get(request.json["token"])
        if job is None or not job["members"]:
            return Response(status=204) if job else EXPIRED
        job["state"] = 1
        return Response({"stato": 1, "descrizioneStato": "In coda", "descrizioneErrore": None})

    def _handle_poll(self, request):
        token = request.path.rpartition("/")[2]
        job = self._jobs[token]
        if job["state"] < 2:
            job["state"] *= 2
            return Response({"stato": job["state"], "descrizioneStato": "In corso", "descrizioneErrore": None}, 202)
        location = f"{self.url}/collections/download/collection-asincrona/{token}"
        return Response({"stato": 3}, 303, {"x-ipzs-location": location})

    def _handle_download(self, request):
        return Response(make_zip(self._jobs[request.path.rpartition("/")[2]]["members"]))

    _handle_storage = _handle_download

    def _handle_catalog(self, request):
        return Response(
            [
                {
                    "nomeCollezione": name,
                    "formatoCollezione": mode,
                    "dataCreazione": "2023-06-01",
                    "numeroAtti": len(acts),
                }
                for (name, mode), acts in self.collections.items()
            ]
        )

    def _handle_collection(self, request):
        mode, token = request.query["formatoRichiesta"], str(uuid.uuid4())
        if (request.query["nome"], mode) not in self.collections:
            return Response({"message": "collezione non trovata", "code": "1200"}, 404)
        self._jobs[token] = {"members": _select_members(self.collections[request.query["nome"], mode], mode)}
        return Response(status=302, headers={"Location": f"/storage/{token}"})


def _select_members(acts, mode):
    members = {}
    for act in acts:
        names = sorted(act.members, key=lambda name: int(re.search(r"_V(\d+)\.", name)[1]))
        for name in {"M": names, "O": names[:1], "V": names[-1:]}[mode]:
            members[re.sub(r"_V\d+\.", "_V0.", name) if mode == "V" else name] = act.members[name]
    return members


def _make_listing(acts, total, pages, page):
    counts = {"numeroAttiTrovati": total, "numeroPagine": pages, "paginaCorrente": page, "numeroElementiPerPagina": 0}
    return Response({"listaAtti": [act.to_item() for act in acts], "facetMap": {}, **counts})


@contextmanager
def serve_normattiva(*warehouses):
    """Yields an empty service, and points the warehouses at it."""
    service = Normattiva()
    with serve_loopback(service.handle) as url:
        service.url = url + PREFIX
        for warehouse in warehouses:
            warehouse.env |= get_settings(service.url)
        yield service


def get_settings(url):
    return {
        "WHOLESUM_NORMATTIVA_BASE_URL": url,
        "WHOLESUM_NORMATTIVA_INTERVAL_SECONDS": "0",
        "WHOLESUM_NORMATTIVA_POLL_SECONDS": "0",
    }
