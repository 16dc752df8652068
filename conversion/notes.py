"""The stored format of notes: their names, their values, and how they are fitted in."""

import base64
import hashlib
import json
import re
import zlib
from typing import Any

import msgspec

from keelhook.conversion import shapes
from keelhook.objects import deep_json
from keelhook.objects.paths import ItemKey, Json, KeyedPath, read

Notes = dict[str, str]

_DOMAIN = "keelhook.io/"
#: The digit is the format's version. Notes of another format are passed on untouched.
PREFIX = f"{_DOMAIN}note1."
#: Many notes in one, compressed, for an object whose notes would not fit otherwise.
PACKED = f"{PREFIX}packed"
#: Says that notes were left out, so writing this object back would lose data.
INCOMPLETE = f"{PREFIX}incomplete"
UPSTREAM = "cluster.x-k8s.io/conversion-data"

#: The API server's limit on all annotations of an object, keys and values together.
ANNOTATION_LIMIT = 256 * 1024
#: Left free where possible, so that a client can still add an annotation of its own.
_HEADROOM = 16 * 1024
#: Twice what etcd stores in one object, and a bound on what a forged pack can unfold to.
_UNPACKED_LIMIT = 3 * 1024 * 1024
_LONGEST_NAME = 63
_DIGEST_BYTES = 8

_ANY_FORMAT = re.compile(r"keelhook\.io/note\d+\.")
_PLAIN_KEY = re.compile(r"[A-Za-z0-9-]*[A-Za-z0-9]")
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9.-]")

#: Stands for a note that is absent or unreadable, since null is a value: "was not set".
NO_NOTE: Any = object()

_encode = msgspec.json.Encoder(order="deterministic").encode
_is_notes = shapes.map_of(shapes.text)


def is_note(annotation_key: str) -> bool:
    """Whether conversion owns this annotation: one of ours, or upstream's conversion-data."""
    return annotation_key == UPSTREAM or _ANY_FORMAT.match(annotation_key) is not None


def is_incomplete(obj: Json) -> bool:
    """Whether this object has lost data for want of room in its annotations."""
    return read(obj, ("metadata", "annotations", INCOMPLETE)) is not None


def name_for(version: str, place: KeyedPath) -> str:
    """The annotation that holds what `version` has at `place`."""
    words = [version]
    plain = True
    for part in place:
        if isinstance(part, ItemKey):
            plain = plain and not part.repeat and _PLAIN_KEY.fullmatch(part.key) is not None
            part = part.key
        words.append(part)
    name = PREFIX + ".".join(words)
    room = len(_DOMAIN) + _LONGEST_NAME
    if plain and len(name) <= room:
        return name
    exact = encode(
        [[part.key, part.repeat] if isinstance(part, ItemKey) else part for part in place]
    )
    digest = hashlib.sha256(exact.encode()).digest()[:_DIGEST_BYTES].hex()
    # No plain name has an underscore, so the two sorts cannot collide.
    readable = _NOT_PLAIN.sub("-", name[len(_DOMAIN) : room - len(digest) - 1])
    return f"{_DOMAIN}{readable}_{digest}"


def encode(value: Any) -> str:
    try:
        return _encode(value).decode()
    except (UnicodeError, TypeError):  # A lone surrogate, or a YAML library's own scalar type.
        return json.dumps(value, separators=(",", ":"), sort_keys=True)


def decode(note: Any) -> Any:
    try:
        return deep_json.decode(note.encode() if isinstance(note, str) else note)
    except (ValueError, TypeError, AttributeError, msgspec.DecodeError):
        return NO_NOTE


def separate(annotations: Json) -> tuple[Json, Notes]:
    """Other people's annotations, and our notes."""
    others, ours = {}, {}
    for name, value in annotations.items():
        if isinstance(name, str) and name.startswith(PREFIX):
            ours[name] = value
        else:
            others[name] = value
    if PACKED in ours:
        ours = unpack(ours[PACKED]) | ours
    return others, ours


def unpack(packed: Any) -> Notes:
    """The notes in a pack, or none if it is unreadable or unfolds past the limit."""
    notes = decode(_unfold(packed, _UNPACKED_LIMIT))
    return notes if _is_notes(notes) else {}


def unfolded_size(packed: str, up_to: int) -> int:
    return len(_unfold(packed, min(up_to, _UNPACKED_LIMIT)))


def _unfold(packed: Any, up_to: int) -> bytes:
    if not isinstance(packed, str) or len(packed) > ANNOTATION_LIMIT:
        return b""
    try:
        return zlib.decompressobj().decompress(base64.b85decode(packed), up_to)
    except (ValueError, zlib.error):
        return b""


def fit(notes: Notes, optional: Notes, others: Json) -> tuple[Notes, int]:
    """The annotations to add beside `others`, and how many of `notes` found no room."""
    room = ANNOTATION_LIMIT - _size(others)
    everything = notes | optional
    if _size(everything) <= room - _HEADROOM:
        return everything, 0
    if _size(notes) <= room - _HEADROOM:
        return notes, 0
    # Server-side apply cannot remove one entry from a pack, so the small notes stay apart.
    for apart in (_first_within(notes, _HEADROOM), {}):
        packed = _pack({name: note for name, note in notes.items() if name not in apart})
        if packed is not None and _size(fitted := apart | packed) <= room:
            return fitted, 0
    if _size(notes) <= room:
        return notes, 0
    marker = {INCOMPLETE: "true"}
    fitted = _first_within(notes, room - _size(marker))
    left_out = len(notes) - len(fitted)
    return (fitted | marker if _size(marker) <= room else fitted), left_out


def _pack(notes: Notes) -> Notes | None:
    if not notes:
        return {}
    data = encode(notes).encode()
    if len(data) > _UNPACKED_LIMIT:
        return None
    return {PACKED: base64.b85encode(zlib.compress(data)).decode()}


def _first_within(notes: Notes, room: int) -> Notes:
    chosen = {}
    for name, note in notes.items():
        if (size := _size({name: note})) <= room:
            chosen[name] = note
            room -= size
    return chosen


def _size(annotations: Json) -> int:
    try:
        joined = "".join(annotations) + "".join(annotations.values())
    except TypeError:
        joined = "".join(f"{key}{value}" for key, value in annotations.items())
    return len(joined) if joined.isascii() else len(joined.encode(errors="surrogatepass"))
