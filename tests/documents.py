"""Small writers of PDFs and Office files, so that the tests say where each thing stands."""

import io
import zipfile

from reader_formats.extraction import extract

FONTS = {"F": "Courier", "B": "Courier-Bold", "S": "Symbol"}


def texts_of(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [each.text for each in extract(path).paragraphs]


def zip_of(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def book_parts(chapters):
    """The parts of an EPUB, for `zip_of`."""
    items = (
        f'<item id="c{n}" href="{n}.xhtml"/><itemref idref="c{n}"/>' for n in range(len(chapters))
    )
    return {
        "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
        "book.opf": f"<package>{''.join(items)}</package>",
        **{f"{number}.xhtml": chapter for number, chapter in enumerate(chapters)},
    }


def word_of(body, **parts):
    """A Word file. Each further part is named by its kind, such as `footnotes`."""
    link = '<Relationship Id="{0}" Type="urn:x/{0}" Target="{1}.xml"/>'
    return zip_of(
        {
            "_rels/.rels": f"<a>{link.format('officeDocument', 'main')}</a>",
            "_rels/main.xml.rels": f"<a>{''.join(link.format(kind, kind) for kind in parts)}</a>",
            "main.xml": f"<document><body>{body}</body></document>",
            **{f"{kind}.xml": f"<a>{xml}</a>" for kind, xml in parts.items()},
        }
    )


def run_of(text, look=""):
    """A run of a Word paragraph."""
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def at(x, y, text, size=12, font="F", state=""):
    """A character is 0.6 of the size wide, and a page 400 points each way."""
    return f"q BT {state} /{font} {size} Tf {x} {y} Td ({text}) Tj ET Q\n"


def pdf_of(pages, numbered=True, locked=False):
    """A page is a list of lines. A line is its text, or its text and the size of its font."""
    streams = []
    for number, lines in enumerate(pages, start=1):
        sized = [(line, 12) if isinstance(line, str) else line for line in lines]
        stream = "".join(at(30, 360 - 14 * row, *line) for row, line in enumerate(sized))
        streams.append(stream + (at(30, 20, f"Page {number}") if numbered else ""))
    return drawn_pdf(*streams, locked=locked)


def drawn_pdf(*streams, entries="", locked=False):
    """A page is what it draws. `entries` go into each page's dictionary."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(streams)))
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} >>" for key, name in FONTS.items()
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(streams)} /MediaBox [0 0 400 400] >>",
    ]
    for stream in streams:
        page = f"/Type /Page /Parent 2 0 R /Resources << /Font << {fonts} >> >> {entries}"
        objects.append(f"<< {page} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}endstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    key = f"<{'ab' * 32}>"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [<00> <00>]"
    size = len(objects) + 1
    trailer = f"trailer << /Size {size} /Root 1 0 R {lock if locked else ''} >>\n"
    trailer += f"startxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()
