"""Writers of decks, and of one sheet in each workbook format."""

import io
import struct
from typing import NamedTuple

import xlsxwriter
import xlwt

from tests.documents import zip_of

LOOKS = {  # as XlsxWriter, xlwt, OpenDocument and a slide spell each
    "": ({}, "height 200", "", ""),
    "bold": ({"bold": True}, "bold on", 'fo:font-weight="bold"', 'b="1"'),
    "up": (
        {"font_script": 1},
        "escapement superscript",
        'style:text-position="super"',
        'baseline="30000"',
    ),
    "down": (
        {"font_script": 2},
        "escapement subscript",
        'style:text-position="-33%"',
        'baseline="-25000"',
    ),
    "struck": (
        {"font_strikeout": True},
        "struck_out on",
        'style:text-line-through-style="solid"',
        'strike="sngStrike"',
    ),
}


class Cell(NamedTuple):
    """`value` is text, a number, or a list of runs: each its text and its look."""

    value: object
    look: str = ""
    width: int = 1
    height: int = 1


def cells_of(rows):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell is not None:
                yield row, column, cell if isinstance(cell, Cell) else Cell(cell)


def xlsx_of(rows):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("Shown")
        formats = {name: book.add_format(look[0]) for name, look in LOOKS.items()}
        for row, column, (value, look, width, height) in cells_of(rows):
            if width * height > 1:
                sheet.merge_range(row, column, row + height - 1, column + width - 1, "")
            if isinstance(value, list):
                runs = (part for text, own in value for part in (formats[own], text))
                sheet.write_rich_string(row, column, *runs)
            else:
                sheet.write(row, column, value, formats[look])
    return file.getvalue()


def xls_of(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Shown")
    for row, column, (value, look, width, height) in cells_of(rows):
        style = xlwt.easyxf(f"font: {LOOKS[look][1]}")
        if isinstance(value, list):
            runs = [(text, xlwt.easyfont(LOOKS[own][1])) for text, own in value]
            sheet.write_rich_text(row, column, runs)
        elif width * height > 1:
            sheet.write_merge(row, row + height - 1, column, column + width - 1, value, style)
        else:
            sheet.write(row, column, value, style)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods_of(rows):
    def written(cell):
        value, look, width, height = cell if isinstance(cell, Cell) else Cell(cell)
        runs = value if isinstance(value, list) else [] if value is None else [(value, "")]
        spans = "".join(f'<text:span text:style-name="{own}">{x}</text:span>' for x, own in runs)
        size = f'table:number-columns-spanned="{width}" table:number-rows-spanned="{height}"'
        start = f'<table:table-cell table:style-name="{look}" {size}>'
        return f"{start}<text:p>{spans}</text:p></table:table-cell>"

    lines = ("".join(map(written, cells)) for cells in rows)
    return ods("".join(f"<table:table-row>{line}</table:table-row>" for line in lines))


def ods(rows):
    """From the markup of a sheet's rows. A hidden sheet comes first."""
    names = {name: name for name in ("office", "style", "table", "text")}
    names |= {"fo": "xsl-fo-compatible", "draw": "drawing"}
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in names.items()
    )
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties {look[2]}/></style:style>'
        for name, look in LOOKS.items()
        if name
    )
    content = f"""<office:document-content {spaces}><office:automatic-styles>{styles}
        <style:style style:name="h"><style:table-properties table:display="false"/></style:style>
        </office:automatic-styles><office:body><office:spreadsheet>
        <table:table table:name="Hidden" table:style-name="h">{ods_row("secret")}</table:table>
        <table:table table:name="Shown">{rows}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zip_of({"mimetype": kind, "content.xml": content})


def ods_row(text, rows=1, columns=1):
    return f"""<table:table-row table:number-rows-repeated="{rows}">
        <table:table-cell table:number-columns-repeated="{columns}">
        <office:annotation><text:p>a comment</text:p></office:annotation><text:p>{text}</text:p>
        </table:table-cell></table:table-row>"""


def xlsb_of(rows):
    """Of text alone. A record is its kind, its size and its content ([MS-XLSB] 2.1.4)."""

    def record(kind, content=b""):
        return bytes([kind] if kind < 128 else [kind, 1]) + bytes([len(content)]) + content

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(0x94, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)) + record(0x91)
    for row, cells in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", row))
        for column, cell in enumerate(cells):
            sheet += record(6, struct.pack("<II", column, 0) + text(cell))
    listed = record(0x9C, bytes(8) + text("worksheet") + text("Shown"))
    return zip_of(
        {
            "_rels/.rels": links(officeDocument="xl/workbook.bin"),
            "xl/workbook.bin": listed + record(0x90) + record(0x84),
            "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/1.bin"),
            "xl/worksheets/1.bin": sheet + record(0x92),
        }
    )


WRITERS = {"xlsx": xlsx_of, "xls": xls_of, "ods": ods_of}


def links(**parts):
    """Each is named by its kind, and a digit if there are several."""
    link = '<Relationship Id="{0}" Type="urn:x/{1}" Target="{2}"/>'
    return f"<a>{''.join(link.format(x, x.rstrip('123'), to) for x, to in parts.items())}</a>"


def shape(runs, box=None, placeholder=None):
    """`box` is its left, top, width and height, and `placeholder` the attributes of one."""
    runs = [(runs, "")] if isinstance(runs, str) else runs
    text = "".join(f"<r><rPr {LOOKS[look][3]}/><t>{text}</t></r>" for text, look in runs)
    role = f"<nvSpPr><nvPr><ph {placeholder}/></nvPr></nvSpPr>" if placeholder else ""
    frame = '<xfrm><off x="{}" y="{}"/><ext cx="{}" cy="{}"/></xfrm>'.format(*box) if box else ""
    return f"<sp>{role}<spPr>{frame}</spPr><txBody><p>{text}</p></txBody></sp>"


def deck_of(shapes, layout="", master=""):
    """One slide."""
    return zip_of(
        {
            "_rels/.rels": links(officeDocument="deck.xml"),
            "deck.xml": '<a><sldIdLst><sldId id="slide"/></sldIdLst></a>',
            "_rels/deck.xml.rels": links(slide="slide.xml"),
            "_rels/slide.xml.rels": links(slideLayout="layout.xml"),
            "_rels/layout.xml.rels": links(slideMaster="master.xml"),
            "slide.xml": f"<sld><spTree>{''.join(shapes)}</spTree></sld>",
            "layout.xml": f"<a>{layout}</a>",
            "master.xml": f"<a>{master}</a>",
        }
    )
