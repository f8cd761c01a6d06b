"""Builds HTML and SVG elements."""

from xml.etree.ElementTree import Element


def element(tag: str, *children: Element | str, **attributes: object) -> Element:
    """Strings become text, never markup. Write `class_` for class, and `_` for a hyphen."""
    names = {name.strip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    parent = Element(tag, names)
    for child in children:
        if isinstance(child, Element):
            parent.append(child)
        elif len(parent):
            parent[-1].tail = (parent[-1].tail or "") + child
        else:
            parent.text = (parent.text or "") + child
    return parent
