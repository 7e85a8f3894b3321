"""Scans of each format and direction, read by the real Tesseract."""

import json
import random

import pytest
from PIL import Image, ImageDraw, ImageFont

WORDS = "The harbour office opens at seven, and a berth costs 1,450 crowns."


def page(name: str) -> Image.Image:
    picture = Image.new("L", (1400, 300), 255)
    text = f"{WORDS}\nThis copy of the notice was saved as {name}."
    ImageDraw.Draw(picture).text((60, 80), text, font=ImageFont.load_default(40), fill=0, spacing=16)
    return picture


def texts(project) -> dict[str, str]:
    manifests = (project / "library/artifacts").glob("*/*/extraction_meta.json")
    return {
        json.loads(it.read_text())["source"]["name"]: it.with_name("source.md").read_text()
        for it in manifests
    }


def test_each_format_and_direction_is_read(reigner, project):
    raw = project / "library/raw"
    turned = Image.Exif()
    turned[0x0112] = 6
    ink = Image.new("RGBA", (1400, 300))
    ink.putalpha(page("clear").point(lambda grey: 255 - grey))
    ink.save(raw / "clear.png")
    page("phone").rotate(90, expand=True).convert("RGB").save(raw / "phone.jpg", exif=turned)
    for name, degrees in [("left", 90), ("over", 180), ("right", 270)]:
        page(name).rotate(degrees, expand=True).save(raw / f"{name}.png")
    fax = [page(name).convert("1", dither=Image.Dither.NONE) for name in ["first", "second"]]
    fax[0].save(raw / "second.tif", compression="group4", save_all=True, append_images=fax[1:])
    fax[0].save(raw / "first.tif", compression="group3", tiffinfo={266: 2, 292: 1})
    page("printed").save(raw / "printed.pdf", resolution=200)
    noise = Image.frombytes("L", (60, 40), random.Random(1).randbytes(2400))
    noise.resize((900, 600), Image.Resampling.BICUBIC).save(raw / "photo.jpg")

    assert "1 wordless picture" in reigner("ingest", cwd=project).stderr
    found = texts(project)
    assert len(found) == 8
    for name, text in found.items():
        assert WORDS in text, name
        assert f"saved as {name.partition('.')[0]}" in text


@pytest.mark.parametrize(
    ("variable", "value", "advice"),
    [("REIGNER_TESSERACT", "missing", "install tesseract"), ("REIGNER_OCR_LANGUAGES", "eng+xyz", "`xyz`")],
)
def test_the_next_ingest_after_installing_reads_the_pages(reigner, project, variable, value, advice):
    page("late").save(project / "library/raw/late.png")
    assert advice in reigner("ingest", cwd=project, env={variable: value}).stderr
    assert not texts(project)
    reigner("ingest", cwd=project)
    assert WORDS in texts(project)["late.png"]
