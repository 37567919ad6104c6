"""A picture in matplotlib."""

from certree.errors import needs_extra
from certree.export.pictures.shapes import FONT_SIZE, INK, PAPER, Box, Dot, Path, Picture, Text

with needs_extra("plot", "plot()"):
    from matplotlib.axes import Axes
    from matplotlib.backend_bases import RendererBase
    from matplotlib.lines import Line2D
    from matplotlib.patches import Circle, Rectangle
    from matplotlib.text import Text as Label

_PIXELS_PER_INCH, _POINTS_PER_INCH = 96, 72
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


class _ScaledLabel(Label):
    """Grows and shrinks with the shapes, so it fits its card in axes of any size."""

    def fit_to(self, ax: Axes) -> None:
        (start, _), (end, _) = ax.transData.transform([(0, 0), (FONT_SIZE, 0)])
        points = abs(end - start) * _POINTS_PER_INCH / ax.figure.dpi
        if points != self.get_fontsize():
            self.set_fontsize(max(points, 1))

    def draw(self, renderer: RendererBase) -> None:
        if isinstance(self.axes, Axes):
            self.fit_to(self.axes)
        super().draw(renderer)


def plot(picture: Picture, ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        size = picture.width / _PIXELS_PER_INCH, picture.height / _PIXELS_PER_INCH
        ax = pyplot.figure(figsize=size, facecolor=PAPER).add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, picture.width), ylim=(picture.height, 0), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()
    ax.add_artist(Rectangle((0, 0), picture.width, picture.height, color=PAPER, zorder=1))
    for shape in picture.shapes:
        _draw(ax, shape)
    return ax


def _draw(ax: Axes, shape: Box | Dot | Path | Text) -> None:
    """Adds one shape. All have the same `zorder`, so they are drawn in the order given."""
    match shape:
        case Box(x, y, width, height, fill, edge):
            colours = {"facecolor": fill, "edgecolor": edge or "none"}
            ax.add_artist(Rectangle((x, y), width, height, linewidth=0.75, zorder=1)).set(**colours)
        case Dot(x, y, radius):
            ax.add_artist(Circle((x, y), radius, fc=PAPER, ec=INK, linewidth=0.75, zorder=1))
        case Path(points, colour, width):
            xs, ys = zip(*points, strict=True)
            ax.add_artist(Line2D(xs, ys, color=colour, linewidth=0.75 * width, zorder=1))
        case Text(x, y, text, colour, is_bold, anchor):
            # Users' text is neither TeX nor matplotlib's own mathematics.
            label = _ScaledLabel(x, y, text, color=colour, usetex=False, parse_math=False, zorder=1)
            label.set(ha=_ALIGNMENTS[anchor], fontweight="bold" if is_bold else "normal")
            label.fit_to(ax)
            ax.add_artist(label)
