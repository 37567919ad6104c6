"""Elements of HTML and SVG. Text only ever becomes an element's text, and so is always escaped."""

from xml.etree.ElementTree import Element


def tag(name: str, /, *children: Element | str, **attributes: str | float | None) -> Element:
    """In an attribute's name, `_` stands for `-`, or is dropped at the end."""
    element = Element(name)
    for key, value in attributes.items():
        if value is not None:
            text = f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else str(value)
            element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element
