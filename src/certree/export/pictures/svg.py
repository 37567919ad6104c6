"""A picture as SVG."""

import math
from xml.etree.ElementTree import Element, tostring

from certree.export.markup import tag
from certree.export.pictures.shapes import FONT_SIZE, INK, PAPER, Box, Dot, Path, Picture, Text


def to_svg(picture: Picture) -> str:
    return tostring(svg_of(picture), encoding="unicode") + "\n"


def svg_of(picture: Picture) -> Element:
    """Builds the element, without style sheet or ids, which would leak into an enclosing page."""
    width, height = math.ceil(picture.width), math.ceil(picture.height)
    return tag(
        "svg",
        tag("rect", width=width, height=height, fill=PAPER),
        *map(_element, picture.shapes),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="'Segoe UI', 'Helvetica Neue', Arial, 'DejaVu Sans', sans-serif",
        font_size=FONT_SIZE,
        aria_label=picture.title,
    )


def _element(shape: Box | Dot | Path | Text) -> Element:
    match shape:
        case Box(x, y, width, height, fill, edge, tooltip):
            title = [tag("title", tooltip)] if tooltip else []
            return tag("rect", *title, x=x, y=y, width=width, height=height, fill=fill, stroke=edge)
        case Dot(x, y, radius):
            return tag("circle", cx=x, cy=y, r=radius, fill=PAPER, stroke=INK)
        case Path(points, colour, width, is_dashed):
            return tag(
                "polyline",
                points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points),
                fill="none",
                stroke=colour,
                stroke_width=width,
                stroke_dasharray="6 4" if is_dashed else None,
            )
        case Text(x, y, text, colour, is_bold, anchor):
            return tag(
                "text",
                text,
                x=x,
                y=y,
                fill=colour,
                font_weight="bold" if is_bold else None,
                text_anchor=None if anchor == "start" else anchor,
                pointer_events="none",  # so that the card below shows its tooltip
                style="white-space:pre" if "  " in text else None,
            )
