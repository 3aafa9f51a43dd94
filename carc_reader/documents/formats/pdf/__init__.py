"""A PDF holds only letters and their places: from those to words, lines and paragraphs."""

from carc_reader.documents.formats.paragraphs import Writer


def write_pdf(writer: Writer, content: bytes) -> None:
    from carc_reader.documents.formats.pdf.writing import write_pages  # which loads PDFium

    write_pages(writer, content)
