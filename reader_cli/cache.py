"""`carc cache`: what the cache holds of the user's text."""

from pathlib import Path

import click

from carc_reader.documents.index_files import stored_indexes
from reader_cli import options
from reader_cli.output import print_text
from reader_core.files.cache_folder import cache_folder, prepared_files


@click.command(cls=options.Command)
@click.option("--clear", is_flag=True, help="Delete it all. It is made again when it is needed.")
def cache(clear: bool) -> None:
    """Show what is kept in the cache, of which folders, and how large it is."""
    folder, indexes = cache_folder(), stored_indexes()
    prepared = prepared_files(folder)
    sizes = [(f"the index of {', '.join(x.roots())}", _size(x.database)) for x in indexes]
    for kind in sorted(set(prepared.values())):
        paths = [path for path in prepared if prepared[path] == kind]
        sizes.append((f"prepared data: {kind} ({len(paths)})", sum(map(_size, paths))))
    if clear:
        for index in indexes:
            with index.locked():
                index.remove()
        for path in prepared:
            path.unlink(missing_ok=True)
    total = f"{'deleted from' if clear else 'in all, in'} {folder}", sum(size for _, size in sizes)
    for what, size in [*sizes, total]:
        print_text(f"{size / 1e6:9,.1f} MB  {what}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
