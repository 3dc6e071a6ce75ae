"""`gatehouse catalog`."""

from pathlib import Path

import click


@click.command()
@click.argument(
    "paths",
    type=click.Path(readable=False),
    metavar="PATH...",
    nargs=-1,
    required=True,
    help="CRDs, and perhaps ServiceMappings: files, folders, or - for standard input.",
)
@click.option(
    "--kind-facts",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="JSON lines that replace what is known about some kinds.",
)
def catalog(paths: tuple[str, ...], kind_facts: Path | None) -> None:
    """Print the catalog of Config Connector kinds for these CRDs."""
    from webhook.packs.config_connector.catalog import Catalog
    from webhook.packs.config_connector.catalog_builder import build_catalog, read_kind_facts
    from webhook.repo.reader import read_objects

    shipped = Catalog.load()
    facts = [*shipped.kinds, *(read_kind_facts(kind_facts, shipped) if kind_facts else [])]
    print(build_catalog(read_objects(paths), facts).dump(), end="")
