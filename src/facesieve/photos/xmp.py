"""The face regions in an XMP packet, which is changed only where a region is named or added.

Regions are written as the Metadata Working Group lays down. Microsoft's are read too.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from lxml import etree

from facesieve.errors import PhotoError
from facesieve.photos.photo import person_name
from facesieve.photos.regions import Area, StoredPicture

Element: TypeAlias = Any

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "facesieve": "urn:facesieve:regions:1#",
}
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A copy of the name that facesieve wrote. Once the two differ, the name is someone else's.
_OWN_NAME = "facesieve:WrittenName"


@dataclass(frozen=True)
class Region:
    """A face that a packet marks. `name` is "" if it has none, and `area` None if it is unfit."""

    name: str
    area: Area | None
    is_ours: bool = False
    element: Element = field(default=None, compare=False)  # unless it is Microsoft's


class Packet:
    """An XMP document. Empty content gives a new one, and unsound content a `PhotoError`."""

    def __init__(self, content: bytes = b"") -> None:
        if b"<rdf:" in content:  # so it is not UTF-16, and any zeros are padding
            content = content.strip(b"\0 \t\r\n")
        parser = etree.XMLParser(resolve_entities=False, strip_cdata=False)
        try:
            root = etree.fromstring(content if content.strip() else _EMPTY, parser)
        except etree.XMLSyntaxError as error:
            raise PhotoError(f"not XMP ({error.msg})") from error
        self._tree = root.getroottree()
        self._rdf: Element = next(self._tree.iter(_tag("rdf:RDF")), None)
        if self._rdf is None or self._tree.docinfo.doctype:
            raise PhotoError("not XMP")

    def __bytes__(self) -> bytes:
        return bytes(etree.tostring(self._tree, encoding="utf-8")) + b"\n"

    def regions(self) -> list[Region]:
        """The faces, and not the pets, bar codes or focus points."""
        return [
            *filter(None, map(_mwg_region, self._items("mwg-rs:RegionList"))),
            *map(_microsoft_region, self._items("MPRI:Regions")),
        ]

    def add(self, area: Area, picture: StoredPicture, name: str = "") -> Region:
        """Mark one more face. A name that is given here counts as someone else's."""
        item = _append(self._region_list(picture), "rdf:li", is_struct=True)
        _set(item, "mwg-rs:Type", "Face")
        shares = {f"stArea:{axis}": f"{share:.6f}" for axis, share in area._asdict().items()}
        _fill(_struct(item, "mwg-rs:Area", "stArea"), shares | {"stArea:unit": "normalized"})
        _set(item, "mwg-rs:Name", name)
        return Region(name, area, element=item)

    def name(self, region: Region, name: str) -> None:
        """Give a region a name of facesieve's own, or with "" take that away."""
        _set(region.element, "mwg-rs:Name", name)
        _set(_struct(region.element, "mwg-rs:Extensions", "facesieve"), _OWN_NAME, name)

    def _items(self, list_name: str) -> Iterator[Element]:
        for each in self._rdf.iter(_tag(list_name)):
            yield from each.iterfind("*/rdf:li", _NAMESPACES)

    def _region_list(self, picture: StoredPicture) -> Element:
        regions = next(self._rdf.iter(_tag("mwg-rs:Regions")), None)
        if regions is None:
            others = self._rdf.iterfind("rdf:Description", _NAMESPACES)
            about = max((each.get(_tag("rdf:about"), "") for each in others), default="")
            description = _append(self._rdf, "rdf:Description", ["mwg-rs", "stArea", "stDim"])
            description.set(_tag("rdf:about"), about)  # which all must share
            regions = _struct(description, "mwg-rs:Regions")
        if _field(regions, "mwg-rs:AppliedToDimensions") is None:
            size = {"stDim:w": picture.width, "stDim:h": picture.height, "stDim:unit": "pixel"}
            _fill(_struct(regions, "mwg-rs:AppliedToDimensions", "stDim"), size)
        listed = _field(regions, "mwg-rs:RegionList")
        if listed is None:
            listed = _append(_opened(regions), "mwg-rs:RegionList")
        bag = listed.find("*")
        return _append(listed, "rdf:Bag") if bag is None else bag


def writable(name: str) -> str:
    """The name as a packet gives it back: XML has no way to hold some control characters."""
    return _NOT_IN_XML.sub("\ufffd", name)


def _mwg_region(item: Element) -> Region | None:
    if _text(item, "mwg-rs:Type").lower() not in ("face", ""):
        return None
    name, area = _text(item, "mwg-rs:Name"), _field(item, "mwg-rs:Area")
    is_ours = bool(name) and name == _text(_field(item, "mwg-rs:Extensions"), _OWN_NAME)
    shares = _shares(_text(area, f"stArea:{axis}") for axis in Area._fields)
    return Region(name, shares, is_ours, item)


def _microsoft_region(item: Element) -> Region:
    area = _shares(_text(item, "MPReg:Rectangle").split(","))  # from its corner
    centred = area and area._replace(x=area.x + area.w / 2, y=area.y + area.h / 2)
    return Region(_text(item, "MPReg:PersonDisplayName"), centred)


def _shares(texts: Iterable[str]) -> Area | None:
    """Four numbers, if they can be shares of a picture that a face may reach past."""
    try:
        area = Area(*map(float, texts))
    except (TypeError, ValueError):
        return None
    return area if all(-1 <= share <= 2 for share in area) else None


# RDF writes a struct's fields as attributes or as children, of its element or of a Description.


def _tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


def _body(struct: Element) -> Element:
    description = struct.find("rdf:Description", _NAMESPACES)
    return struct if description is None else description


def _field(struct: Element, name: str) -> Element:
    return _body(struct).find(name, _NAMESPACES)


def _text(struct: Element, name: str) -> str:
    if struct is None:
        return ""
    child = _field(struct, name)
    return person_name(_body(struct).get(_tag(name)) if child is None else child.xpath("string()"))


def _opened(struct: Element) -> Element:
    """The struct's body, in a form that may have children."""
    body = _body(struct)
    if body.tag == _tag("rdf:Description") or body.get(_tag("rdf:parseType")):
        return body
    description = _append(struct, "rdf:Description")
    description.attrib.update(struct.attrib)
    struct.attrib.clear()
    return description


def _struct(parent: Element, name: str, *prefixes: str) -> Element:
    """A field that is a struct, made if need be with these namespaces for its own fields."""
    found = _field(parent, name)
    return _append(_opened(parent), name, prefixes, is_struct=True) if found is None else found


def _fill(struct: Element, values: dict[str, Any]) -> None:
    for name, value in values.items():
        _set(struct, name, str(value))


def _set(struct: Element, name: str, text: str) -> None:
    """Give a field this text, or with "" remove it."""
    body = _opened(struct)
    body.attrib.pop(_tag(name), None)
    for old in body.findall(name, _NAMESPACES):
        body.remove(old)
    if text:
        _append(body, name).text = text


def _append(
    parent: Element, name: str, prefixes: Iterable[str] = (), *, is_struct: bool = False
) -> Element:
    """A new last child, on a line of its own."""
    namespaces = {prefix: _NAMESPACES[prefix] for prefix in (name.split(":")[0], *prefixes)}
    indent = "\n" + " " * sum(1 for _ in parent.iterancestors())
    if len(parent):
        parent[-1].tail = indent + " "
    else:
        parent.text = indent + " "
    child = etree.SubElement(parent, _tag(name), nsmap=namespaces)
    child.tail = indent
    if is_struct:
        child.set(_tag("rdf:parseType"), "Resource")
    return child
