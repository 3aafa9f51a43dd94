"""A small PDF writer, so that the tests say where each line stands."""


def pdf_of(pages, numbered=True, locked=False):
    """A page is a list of lines. A line is its text, or its text and the size of its font."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 400 400] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>",
    ]
    for number, lines in enumerate(pages, start=1):
        placed = [(line, 360 - 14 * row) for row, line in enumerate(lines)]
        stream = ""
        for line, height in placed + [(f"Page {number}", 20)] * numbered:
            text, size = (line, 12) if isinstance(line, str) else line
            stream += f"BT /F {size} Tf 30 {height} Td ({text}) Tj ET\n"
        page = "/Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< {page} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}endstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    key = f"<{'ab' * 32}>"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [<00> <00>]"
    size = len(objects) + 1
    trailer = (
        f"trailer << /Size {size} /Root 1 0 R {lock * locked} >>\nstartxref\n{len(body)}\n%%EOF"
    )
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()
