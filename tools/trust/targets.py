"""Each parser as a function of bytes, and inputs to start from. Only `evo.Error` may escape."""

import tempfile
import zlib
from pathlib import Path

import msgpack

import evostream as evo
from evostream.basics import checks
from evostream.cli import spec
from evostream.core import codec
from evostream.errors import ProtocolError
from evostream.fuzzy import System, Variable
from evostream.net import framing, protocol, service
from evostream.net.desk import Desk

FOLDER = tempfile.TemporaryDirectory()
SPACE = {
    "x": evo.Float(0, 1),
    "n": evo.Int(1, 9),
    "c": evo.Categorical(["a", 2, None]),
    "v": evo.Vector(2, 0, 1),
    "f": evo.Program(size=5),
    "m": evo.Machine(states=2),
    "net": evo.Network(1, 1, 1, evolve="learning"),
}
SYSTEM = System(
    [Variable("e", -1, 1, ["low", "high"]), Variable("r", 0, 1, ["a", "b"])],
    [Variable("u", 0, 1, ["off", "on"])],
    ["if e is low and r is not a then u is on with 0.5", "if e is high or r is b then u is off"],
)


def _study(space=SPACE):
    study = evo.Study(space, strategy=evo.strategies.GA(4), seed=1)
    study.tell(study.ask(), 1.0, constraints=[0], metrics={"a": [1]})
    study.fail(study.ask(), "=stuck")
    study.ask()
    return study


_SAVED = _study().snapshot()


def _file(name, data):
    (path := Path(FOLDER.name, name)).write_bytes(data)
    return path


def wire(data):
    study = evo.Study.restore(_SAVED)
    desk, decoder = Desk(service.of(study), None), protocol.Decoder(protocol.MAX_REQUEST)
    peer = desk.greet()
    try:
        for message in decoder.feed(data):
            match message:
                case [_, _, "ask_many" | b"ask_many", [int() | float() as n, *_]] if n > 50:
                    continue  # sound, but slow
            desk.receive(peer, message)
    except ProtocolError:
        pass
    desk.settle(0)
    for reply in peer.outbox:
        assert b"the server failed" not in reply[:40], reply
    list(study.trials()), study.status()


def _requests():
    params = checks.plain(_study().best_params)
    for call in (
        ("ask", {"key": "k", "lease": 5.0, "worker": "w", "timeout": 0}),
        ("ask_many", 2, {"seat": "s"}),
        ("tell", 2, 1.5, {"constraints": [1], "applied": params, "metrics": {"m": None}}),
        ("tell_many", [2], [0.5], {"constraints": [[0]]}),
        ("fail", 2, "why", {"retry": True}),
        ("enqueue", params | {"f": "x*x + 1"}),
        ("add", params, 2, {"constraints": [0]}),
        ("merge", [{"id": 2, "params": params, "value": 1, "constraints": [0]}]),
        ("edit", {"space": {"x": {"type": "float", "low": 0, "high": 2}}, "fix": {"n": 2}}),
        (
            "edit",
            {"strategy": {"name": "islands", "strategies": ["sa"]}, "budget": 9, "free": ["n"]},
        ),
        *(
            (verb, 0)
            for verb in ("retract", "heartbeat", "release", "trials", "events", "rollback")
        ),
        *((verb,) for verb in ("info", "best", "optima", "recommend", "pause", "subscribe")),
    ):
        yield protocol.pack(0, 1, call[0], call[1:]) + protocol.pack(0, 2, "ask", [])


def serial(data):
    """Whatever came before it, and however it is cut, a frame comes through."""
    deframer, stream = framing.Deframer(), data + framing.frame(data + b"!")
    size = 1 + len(data) % 7
    found = [m for k in range(0, len(stream), size) for m in deframer.feed(stream[k : k + size])]
    assert found[-1] == data + b"!"


def snapshot(data):
    """With a checksum that fits, as one that was made to mislead would have."""
    study = evo.Study.restore(
        codec.pack({"evostream": 1, "crc32": zlib.crc32(data), "study": data})
    )
    list(study.trials()), list(study.events()), study.status(), study.pareto_front


def toml(data):
    found = spec.read(_file("s.toml", data))
    if found.space.genome.size < 200:
        evo.Study(found.space.parameters, **found.keywords).status()


def fis(data):
    system = evo.fuzzy.load(_file("s.fis", data))
    assert evo.fuzzy.loads(system.as_plain()) == system
    system(*[0.3] * len(system.inputs))


def table(data):
    study = evo.Study.restore(_SAVED)
    before = study.status()["seq"]
    try:
        evo.tables.ingest(study, _file("s.csv", data))
    except evo.Error:
        assert study.status()["seq"] == before


def _tables():
    evo.tables.export(_study(), path := Path(FOLDER.name, "seed.csv"))
    text = path.read_bytes()
    return [text, text.replace(b"pending", b"failed"), text.replace(b"0,complete", b",complete")]


_SPEC = b"""[study]
strategy = { name = "memetic", strategy = { name = "ga", population = 5 } }
constraints = ["x + 2 * n <= 9", "sum(v) == 1"]
equalities = { 0 = 0.1 }
[space]
x = { type = "float", low = 0, high = 1, step = 0.1 }
n = { type = "int", low = 1, high = 5 }
v = { type = "vector", size = 2, low = [0, 0], high = 1 }
p = { type = "permutation", size = 2, distances = [[0, 1], [1, 0]] }
f = { type = "program", inputs = ["x"], functions = ["+"], defined = 1, size = 5 }
m = { type = "machine", symbols = "ab", states = 2 }
w = { type = "network", inputs = 1, hidden = [2], evolve = ["links"] }
"""
_GOALS = b"""[study]
direction = { a = "minimize", b = "maximize" }
reference = [1, 2]
start = { x = 1 }
[space]
x = { type = "float", low = 1, high = 2, log = true }
"""
_SMALL = {"x": evo.Float(0, 1), "c": evo.Categorical(["a", "b"])}
TARGETS = {
    "wire": (wire, _requests),
    "serial": (serial, lambda: [framing.frame(b"\xc0\xdb") + b"\xdb"]),
    "snapshot": (
        snapshot,
        lambda: [msgpack.unpackb(_study(s).snapshot())["study"] for s in (SPACE, _SMALL)],
    ),
    "spec": (toml, lambda: [spec.STARTER.format(name="", stem="").encode(), _SPEC, _GOALS]),
    "fis": (fis, lambda: [SYSTEM.as_plain().encode()]),
    "csv": (table, _tables),
}
