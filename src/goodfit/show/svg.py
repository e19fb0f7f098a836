"""A matplotlib renderer that writes small SVG for a page's style sheet to colour.

matplotlib's own writer takes its settings from the global rcParams, which threads share,
draws random ids, and spends about a hundred bytes on each point of a scatter.
"""

import base64
import io
from html import escape
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_hex
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform
from PIL import Image

from goodfit.show.axes import FONT_SIZE, text_width
from goodfit.show.palette import LIGHT

_VARIABLES = {colour: f"var(--{name})" for name, colour in LIGHT.items()}
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: " "}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_FAR = 1e5  # browsers misdraw coordinates far larger than this


class SvgRenderer(RendererBase):
    """Draws in points. An artist whose gid is a slider's stop shows only if that is `start`."""

    def __init__(self, width: float, height: float, start: int = 0) -> None:
        super().__init__()
        self._width, self._height, self._start = width, height, start
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self._parts: list[str] = []
        self._closers: list[str] = []

    def svg(self) -> str:
        box = f"0 0 {self._width:g} {self._height:g}"
        return f'<svg viewBox="{box}">{"".join(self._parts)}</svg>'

    def open_group(self, s: str, gid: Any = None) -> None:
        if gid is not None:
            hidden = "" if gid == str(self._start) else " hidden"
            self._parts.append(f'<g data-stop="{gid}"{hidden}>')
        self._closers.append("" if gid is None else "</g>")

    def close_group(self, s: str) -> None:
        self._parts.append(self._closers.pop())

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        filled = rgbFace is not None
        style = _paint("fill", rgbFace, gc) if filled else ""
        if gc.get_linewidth() and gc.get_rgb()[3]:
            style += _paint("stroke", gc.get_rgb(), gc) + f"stroke-width:{gc.get_linewidth():g};"
            if (dashes := gc.get_dashes()[1]) is not None:
                pattern = " ".join(f"{length:.1f}" for length in np.ravel(dashes))
                style += f"stroke-dasharray:{pattern};stroke-linecap:butt;"
        canvas = None if filled else (0, 0, self._width, self._height)
        segments = path.iter_segments(transform + self._flip, clip=canvas, curves=False)
        data = "".join(
            "z" if code == Path.CLOSEPOLY else _COMMANDS[code] + _pair(*point)
            for point, code in segments
        )
        if data and style:
            self._add(gc, f'<path d="{data}" style="{style}"/>')

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        if marker_path is not Path.unit_circle():
            super().draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)
            return
        # A short stroke with round ends is a dot. One of no length prints as an oval.
        centres = (trans + self._flip).transform(path.vertices)
        centres = centres[np.isfinite(centres).all(axis=1)].tolist()
        data = "".join(f"M{_pair(x, y)}h.1" for x, y in centres)
        diameter = 2 * marker_trans.transform((1, 0))[0]
        style = f"{_paint('stroke', rgbFace, gc)}stroke-width:{diameter:g}"
        self._add(gc, f'<path d="{data}" style="{style}"/>')

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None
    ) -> None:
        png = io.BytesIO()
        Image.fromarray(im).quantize(16).save(png, "png")  # a field has few colours
        if transform is None:
            transform = Affine2D().scale(im.shape[1], im.shape[0])
        placed = transform + Affine2D().translate(x, y) + self._flip
        matrix = " ".join(f"{value:.2f}" for value in placed.get_matrix()[:2].T.flat)
        self.open_group("image", gc.get_gid())  # images alone open no group of their own
        self._add(
            gc,
            f'<image width="1" height="1" preserveAspectRatio="none" transform="matrix({matrix})" '
            f'href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/>',
        )
        self.close_group("image")

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        # The reader's font is unknown, so the text is anchored at its alignment point.
        anchor = _ANCHORS[mtext.get_horizontalalignment() if mtext else "left"]
        shift = text_width(s) * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        x, y = x + shift * np.cos(np.radians(angle)), y - shift * np.sin(np.radians(angle))
        turn = f' transform="rotate({-angle:g} {_pair(x, y)})"' if angle else ""
        self._parts.append(
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{turn} '
            f'style="{_paint("fill", gc.get_rgb(), gc)}">{escape(s)}</text>'
        )

    draw_tex = draw_text  # whatever the settings say, no text goes to TeX

    def get_text_width_height_descent(
        self, s: str, prop: Any, ismath: Any
    ) -> tuple[float, float, float]:
        return text_width(s), FONT_SIZE, 0.22 * FONT_SIZE

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._width, self._height

    def option_scale_image(self) -> bool:
        return True

    def option_image_nocomposite(self) -> bool:
        return True

    def _add(self, gc: GraphicsContextBase, element: str) -> None:
        if (clip := gc.get_clip_rectangle()) is not None:
            # An inner svg clips without an id, which would have to be unique on the page.
            x, y, width, height = (
                f"{value:.1f}" for value in (clip.x0, self._height - clip.y1, *clip.size)
            )
            element = (
                f'<svg x="{x}" y="{y}" width="{width}" height="{height}" '
                f'viewBox="{x} {y} {width} {height}">{element}</svg>'
            )
        self._parts.append(element)


def _pair(x: float, y: float) -> str:
    return f"{min(max(x, -_FAR), _FAR):.1f} {min(max(y, -_FAR), _FAR):.1f}"


def _paint(part: str, rgba: Any, gc: GraphicsContextBase) -> str:
    colour = to_hex(rgba[:3])
    alpha = gc.get_alpha() if gc.get_forced_alpha() or len(rgba) == 3 else rgba[3]
    opacity = f"{part}-opacity:{alpha:g};" if alpha < 1 else ""
    return f"{part}:{_VARIABLES.get(colour, colour)};{opacity}"
