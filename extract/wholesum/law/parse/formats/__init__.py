"""Detects the format of a member and calls its adapter. Adapters do not access the database."""

import base64
import binascii
import codecs
import re
from collections.abc import Iterator

import orjson
from lxml import etree

from wholesum.law.parse.formats import akn, json_export, nir
from wholesum.law.parse.formats.markup import PARSER
from wholesum.law.parse.members import NameMetadata
from wholesum.law.parse.model import NodeCache, ParseError, Version

# About twenty times the tag count of the Civil Code. Each costs over 100 bytes of memory.
MAX_TAGS = 4_000_000

_BASE64 = re.compile(rb'"?[A-Za-z0-9+/\r\n]{16}')
_HTML = re.compile(rb"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.I)


def read_versions(content: bytes, name: NameMetadata, cache: NodeCache) -> Iterator[Version]:
    """Yield one version, or several from a multivigente NIR file. Raises `ParseError`."""
    content = _decode_content(content)
    if not content:
        raise ParseError("empty", "is empty")
    if _HTML.match(content):
        raise ParseError("html", "is a web page, not an act")
    if len(content) > 3 * MAX_TAGS and content.count(b"<") + content.count(b"{") + content.count(b"[") > MAX_TAGS:
        raise ParseError("too_large", f"has more than {MAX_TAGS:,} tags")
    if content.startswith(b"{"):
        yield json_export.read_version(_parse_json(content), name, cache)
        return
    if version := akn.read_version_cached(content, name, cache):
        yield version
        return
    root = _parse_xml(content)
    kind = root.tag.rpartition("}")[2]
    if kind == "akomaNtoso":
        yield akn.read_version(root, name)
    elif kind == "NIR":
        yield from nir.read_versions(root, name, cache)
    else:
        raise ParseError("unknown_format", f"is XML with the root <{kind}>, not Akoma Ntoso or NIR")


def _decode_content(content: bytes) -> bytes:
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    if not _BASE64.match(content):
        return content
    try:
        return base64.b64decode(content).removeprefix(codecs.BOM_UTF8).lstrip()
    except binascii.Error as error:
        raise ParseError("cut_off", "looks like base64 but is cut off") from error


def _parse_json(content: bytes) -> dict:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if not content.rstrip().endswith(b"}") or "end of data" in str(error):
            raise ParseError("cut_off", f"is cut off after {len(content):,} bytes") from error
        raise ParseError("malformed", f"is not valid JSON ({error})") from error


def _parse_xml(content: bytes) -> etree._Element:
    if content.startswith(b"PK"):
        raise ParseError("cut_off", "is a ZIP that is cut off, or that lies inside another ZIP")
    if not content.startswith((b"<", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ParseError("unknown_format", "is not Akoma Ntoso, NIR or Normattiva's JSON")
    try:
        root = etree.fromstring(content, PARSER)
    except etree.XMLSyntaxError as error:
        if content.startswith(b"<") and not re.search(rb"(?:akomaNtoso|NIR)>\s*\Z", content[-200:]):
            raise ParseError("cut_off", f"is cut off after {len(content):,} bytes ({error.msg})") from error
        raise ParseError("malformed", f"is not well-formed XML ({error.msg})") from error
    if root.getroottree().docinfo.doctype and next(root.iter(etree.Entity), None) is not None:
        raise ParseError("malformed", "takes some of its text from DTD entities, which are never loaded")
    return root
