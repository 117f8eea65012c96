"""`foveal foveate`."""

from pathlib import Path

import click
from click import option

from foveal.cli.console import say
from foveal.cli.options import PATH, numbers
from foveal.errors import UsageError

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff")


@click.command()
@click.argument("image", type=PATH)
@option("--out", type=PATH, metavar="FILE", help="The default is out/IMAGE.RETINA.png.")
@option("--at", metavar="X,Y", help="The fixation. The default is the centre.")
@option(
    "--retina",
    default="laplacian",
    metavar="NAME",
    help="laplacian, log-polar, tessellated or compact.",
)
@option("--fovea", metavar="PX", help="Its radius, or two such as 60x30.")
@option("--levels", type=int, metavar="N", help="The Laplacian retina's levels of blur.")
@option("--cortex", is_flag=True, help="Write the cortical image, not its projection.")
def foveate(
    image: Path,
    out: Path | None,
    at: str | None,
    retina: str,
    fovea: str | None,
    levels: int | None,
    cortex: bool,
) -> None:
    """Write an image as a retina with a fovea shows it."""
    import cv2

    from foveal.core import names
    from foveal.retinas import foveation
    from foveal.storage import receipts
    from foveal.storage.digests import ImageId
    from foveal.storage.files import replacing

    kind = names.kind_of(retina)
    named = out is not None
    out = out or Path("out", f"{image.name}.{kind}{'-cortex' * cortex}.png")
    if out.suffix.lower() not in SUFFIXES:
        raise UsageError(f"--out names a picture, which ends in one of {', '.join(SUFFIXES)}.")
    if out.exists() and image.exists() and out.samefile(image):
        raise UsageError("--out would overwrite the image.")
    x, y = numbers("--at", at, (2,), "X,Y in pixels, such as 320,240") or (0, 0)
    given = {"fovea": fovea and fovea.replace(",", "x"), "levels": levels}
    settings = [retina.partition(":")[2], *(f"{k}={v}" for k, v in given.items() if v is not None)]
    name = f"{kind}:{','.join(settings)}"
    view = foveation.foveate(image, (x, y) if at else None, retina=name, cortex=cortex)
    encoded, content = cv2.imencode(out.suffix, cv2.cvtColor(view, cv2.COLOR_RGB2BGR, view))
    if not encoded:
        raise UsageError(f"The picture is too large for {out.suffix}. Write it as .png.")
    stamp = receipts.Stamp(image.name, ImageId.of_file(image), checksum="")
    with replacing(out) if named else receipts.writing(out, [stamp], opening=b"\x89PNG") as scratch:
        scratch.write_bytes(content.data)
    say(f"Wrote {out}, {view.shape[1]}×{view.shape[0]}")
