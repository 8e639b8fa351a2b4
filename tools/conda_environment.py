"""Install packages from conda-forge in a folder, with no need for conda."""

import argparse
import asyncio
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def create(folder: Path, packages: list[str], downloads: Path) -> None:
    gateway = Gateway(cache_dir=downloads / "index")
    records = await solve(
        ["conda-forge"], packages, gateway=gateway, virtual_packages=VirtualPackage.detect()
    )
    await install(records, folder, cache_dir=downloads / "packages", show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("packages", nargs="+")
    parser.add_argument("--downloads", type=Path, required=True, help="the folder to cache them in")
    options = parser.parse_args()
    asyncio.run(create(options.folder.absolute(), options.packages, options.downloads.absolute()))


if __name__ == "__main__":
    main()
