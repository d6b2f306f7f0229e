"""XML from outside, read without reaching any other file or host."""

import re

from lxml import etree

from dialog.errors import InputError, Location

Element = etree._Element
XML = "{http://www.w3.org/XML/1998/namespace}"


def parse_xml(text: str, file: str) -> Element:
    # The text is already decoded, so its declaration has done its job.
    text = re.sub(r"\A\s*<\?xml\s[^>]*>", lambda declaration: "\n" * declaration[0].count("\n"), text)
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r",( see| use) .*|, line \d+, column \d+$", "", error.msg)
        raise InputError(f"this is not well-formed XML: {cause}", Location(file, *error.position)) from None


def split_name(element: Element) -> tuple[str, str]:
    """The namespace and the local name."""
    namespace, _, name = str(element.tag).rpartition("}")
    return namespace[1:], name
