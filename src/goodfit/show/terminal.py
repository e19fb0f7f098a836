"""A page as lines of text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich.console import Console
from rich.text import Text as Styled

from goodfit.show.characters import sketch
from goodfit.show.page import Block, Chart, Code, Notice, Page, Section, Slider, Table, Text
from goodfit.show.series import at_start
from goodfit.show.text import printable, printable_lines

WIDEST = 100
PLAIN_WIDTH = 80
INDENT = 2
GUTTER = 3
NARROWEST_LABELS = 16

_TONES = {"good": "bold green", "warning": "bold yellow", "bad": "bold red", "neutral": "bold"}
_SUBSTITUTES = str.maketrans("²·•▲◆■▼│─└–—−×", "2.*ABCD|-+---x")

Lines = list[Styled]


def to_text(page: Page) -> str:
    """The page without colour, in characters that standard output can take."""
    lines = _Layout(Console(), PLAIN_WIDTH).page(page)
    return "\n".join(line.plain for line in lines)


def print_page(page: Page) -> None:
    """Print the page at the terminal's width, in colour if it is a terminal."""
    console = Console()
    lines = _Layout(console, min(console.width, WIDEST)).page(page)
    console.print(Styled("\n").join(lines), soft_wrap=True)


def print_error(message: str) -> None:
    """Print to standard error, unwrapped, so that paths and commands can be copied."""
    console = Console(stderr=True)
    text = _encodable("\n  ".join(printable_lines(message)), console.encoding)
    console.print(Styled.assemble(("Error:", _TONES["bad"]), " ", text), soft_wrap=True)


def _encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _joined(paragraphs: Iterable[Lines]) -> Lines:
    lines = [line for paragraph in paragraphs if paragraph for line in (*paragraph, Styled())]
    return lines[:-1]


@dataclass(frozen=True)
class _Layout:
    console: Console
    width: int

    def page(self, page: Page) -> Lines:
        lines = _joined(self._paragraphs(page))
        for line in lines:
            line.rstrip()
        return lines

    def _paragraphs(self, page: Page) -> Iterator[Lines]:
        yield self._wrap(self._text(page.preface, "dim"))
        for alert in page.alerts:
            yield self._notice(replace(alert, label=alert.label.upper()), indent=0)
        yield self._notice(Notice(page.label.upper(), page.headline, tone=page.tone), indent=0)
        yield self._wrap(self._text(page.lead), INDENT)
        yield from map(self._block, [*page.summary, *page.next_step])
        yield from (self._section(section) for section in page.sections if section.in_terminal)

    def _section(self, section: Section) -> Lines:
        match section.blocks:
            case [Table(["", *header], rows), *rest] if rows:
                # The title fits in the table's empty corner.
                return _joined(map(self._block, [Table([section.title, *header], rows), *rest]))
        body = _joined(map(self._block, section.blocks))
        return self._wrap(self._text(section.title, "bold")) + body if body else []

    def _block(self, block: Block) -> Lines:
        match block:
            case Text():
                return self._wrap(self._text(block.text, "dim" if block.muted else ""), INDENT)
            case Code():
                return self._code(block)
            case Table():
                return self._table(block)
            case Notice():
                return self._notice(block, INDENT)
            case Chart():
                return self._chart(block) if block.in_terminal else []
            case Slider():
                return _joined(map(self._block, at_start(block)))
        return []  # the rest need a browser

    def _code(self, code: Code) -> Lines:
        lines = printable_lines(code.source)
        # Python refuses a pasted block that is indented.
        indent = " " * INDENT if len(lines) == 1 else ""
        source = [
            Styled(indent + _encodable(line, self.console.encoding), "cyan") for line in lines
        ]
        return _joined([self._wrap(self._text(code.label), INDENT), source])

    def _notice(self, notice: Notice, indent: int) -> Lines:
        label = self._text(notice.label, _TONES[notice.tone])
        head = Styled("  ").join(part for part in (label, self._text(notice.message)) if part)
        if notice.kind:
            head += self._text(f" [{notice.kind}]", "dim")
        return self._wrap(head, indent, INDENT) + self._wrap(
            self._text(notice.advice), indent + INDENT
        )

    def _table(self, table: Table) -> Lines:
        if not table.rows:
            return []
        corner, *names = table.header or [""]
        header = [self._text(corner, "bold"), *(self._text(name, "dim") for name in names)]
        rows = [[self._text(cell) for cell in row] for row in table.rows]
        widths = [
            max(row[column].cell_len for row in (header, *rows) if column < len(row))
            for column in range(1, max(map(len, (header, *rows))))
        ]
        wanted = max(header[0].cell_len, *(INDENT + row[0].cell_len for row in rows))
        room = min(wanted, self.width - sum(widths) - GUTTER * len(widths))
        if room < min(wanted, NARROWEST_LABELS):
            return self._records(header, rows)

        narrow = replace(self, width=room)
        lines = []
        for row in (header, *rows):
            label = narrow._wrap(row[0], 0 if row is header else INDENT, INDENT) or [Styled()]
            label[-1].align("left", room)
            for cell, width in zip(row[1:], widths, strict=False):
                label[-1] += Styled(" " * (GUTTER + width - cell.cell_len)) + cell
            lines += label
        return lines if any(header) else lines[1:]

    def _records(self, header: Sequence[Styled], rows: Sequence[Sequence[Styled]]) -> Lines:
        """A table too wide for the terminal, with each figure on a line of its own."""
        lines = self._wrap(header[0])
        for label, *cells in rows:
            lines += self._wrap(label, INDENT)
            for column, cell in enumerate(cells, start=1):
                named = Styled("  ").join(filter(None, [*header[column : column + 1], cell]))
                lines += self._wrap(named, 2 * INDENT, INDENT) if cell else []
        return lines

    def _chart(self, chart: Chart) -> Lines:
        picture, legend = sketch(chart, self.width - INDENT)
        lines = self._wrap(self._text(chart.title), INDENT)
        if not picture:
            return lines
        lines += self._wrap(self._text(chart.y_label, "dim"), INDENT)
        lines += [Styled(" " * INDENT) + self._encode(row) for row in picture]
        keys: Lines = []
        for entry in map(self._encode, legend):
            if keys and INDENT + keys[-1].cell_len + GUTTER + entry.cell_len <= self.width:
                keys[-1] += Styled(" " * GUTTER) + entry
            else:
                keys.append(entry)
        return lines + [line for row in keys for line in self._wrap(row, INDENT, INDENT)]

    def _text(self, text: str, style: str = "") -> Styled:
        return self._encode(Styled.assemble((printable(text), style)))

    def _encode(self, text: Styled) -> Styled:
        """`text` in characters that the output's encoding has."""
        if not self.console.encoding.startswith("utf"):
            text.plain = _encodable(text.plain.translate(_SUBSTITUTES), self.console.encoding)
        return text

    def _wrap(self, text: Styled, indent: int = 0, hanging: int = 0) -> Lines:
        if not text:
            return []
        fits = indent + text.cell_len <= self.width
        lines = [text] if fits else text.wrap(self.console, max(self.width - indent - hanging, 2))
        return [
            Styled(" " * (indent + hanging if at else indent)) + line
            for at, line in enumerate(lines)
        ]
