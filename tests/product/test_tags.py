"""Names in XMP face regions: `tag` writes them and `train --from-tags` reads them."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image
from synthetic import save

from facesieve import FacesieveError, Recognizer
from facesieve.datasets import fetch_orl
from facesieve.photos.decode import read_image
from facesieve.photos.regions import StoredPicture
from facesieve.photos.xmp import Packet

# What turns an upright picture into the one that a file of each orientation stores.
T = Image.Transpose
STORING = {1: None, 2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM}
STORING |= {5: T.TRANSPOSE, 6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}
LEFT, RIGHT = "X=0.15,Y=0.33,W=0.25,H=0.45", "X=0.56,Y=0.33,W=0.25,H=0.45"  # in `scene`

# As Adobe's programs write it, with fields as attributes.
THEIRS = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- a remark -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#"
 xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/"
 xmp:Rating="4" xmp:Label="two&#xA;lines, café">
<r:Regions rdf:parseType="Resource"><r:RegionList><rdf:Bag>
 <rdf:li><rdf:Description r:Name="Uncle Bob" r:Type="Face">
  <r:Area a:x="0.15" a:y="0.33" a:w="0.2" a:h="0.4" a:unit="normalized"/></rdf:Description></rdf:li>
 <rdf:li><rdf:Description r:Type="Face" r:Description="who?">
  <r:Area a:x="0.56" a:y="0.33" a:w="0.2" a:h="0.4" a:unit="normalized"/></rdf:Description></rdf:li>
 <rdf:li><rdf:Description r:Name="Rex" r:Type="Pet">
  <r:Area a:x="0.56" a:y="0.33" a:w="0.3" a:h="0.5" a:unit="normalized"/></rdf:Description></rdf:li>
</rdf:Bag></r:RegionList></r:Regions></rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


@pytest.fixture(scope="module")
def orl(downloads):
    return fetch_orl().images.reshape(40, 10, 112, 92)


@pytest.fixture(scope="module")
def model(orl):
    return Recognizer.train(orl[4:6, :3].reshape(6, 112, 92), ["Ann"] * 3 + ["Ben"] * 3).model


@pytest.fixture
def recognizer(model):
    return Recognizer(model)


@pytest.fixture(scope="module")
def scene(orl):
    """Ann on the left and Ben in the middle, both in the upper part."""
    pixels = np.full((200, 320), 40, np.uint8)
    pixels[:112, :92], pixels[:112, 134:226] = orl[4:6, 3]
    return pixels


@pytest.fixture
def photo(scene, tmp_path):
    return save(scene, tmp_path / "a.jpg", quality=95)


@pytest.fixture(scope="module")
def exiftool(program):
    def run(*arguments):
        command = [program("exiftool"), "-struct", "-json", "-q", *arguments]
        done = subprocess.run(command, capture_output=True, check=True)
        return json.loads(done.stdout or "[]")

    return run


def stored(pixels, orientation):
    image = Image.fromarray(pixels)
    return image.transpose(STORING[orientation]) if orientation > 1 else image


def save_turned(pixels, path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored(pixels, orientation).save(path, exif=exif)
    return path


def mwg(*regions):
    """ExifTool's argument that writes faces, given as pairs of a name and an area."""
    items = [f"{{Name={name},Type=Face,Area={{{area},Unit=normalized}}}}" for name, area in regions]
    return f"-RegionInfo={{RegionList=[{','.join(items)}]}}"


def names_in(photo):
    content = photo.with_name(f"{photo.name}.xmp").read_bytes()
    return sorted(region.name for region in Packet(content).regions())


def test_regions_lie_on_the_stored_picture_and_teach_again(recognizer, scene, exiftool, tmp_path):
    photos = [save_turned(scene, tmp_path / f"{turn}.png", turn) for turn in STORING]
    before = [photo.read_bytes() for photo in photos]
    assert len(recognizer.tag(tmp_path)) == 8
    boxes = {result.person: result.box for result in recognizer.identify(scene)}
    for turn, tags in enumerate(exiftool(*(f"{photo}.xmp" for photo in photos)), start=1):
        width, height = stored(scene, turn).size
        info = tags["RegionInfo"]
        assert info["AppliedToDimensions"] == {"W": width, "H": height, "Unit": "pixel"}
        assert sorted(region["Name"] for region in info["RegionList"]) == ["Ann", "Ben"]
        for region in info["RegionList"]:
            x, y, w, h = boxes[region["Name"]]
            mask = np.zeros_like(scene)
            mask[max(y, 0) : y + h, max(x, 0) : x + w] = 255
            left, top, right, bottom = stored(mask, turn).getbbox()
            centre = {"X": (left + right) / 2 / width, "Y": (top + bottom) / 2 / height}
            size = {"W": (right - left) / width, "H": (bottom - top) / height}
            assert region["Area"] == pytest.approx(centre | size | {"Unit": "normalized"}, abs=1e-5)
            assert region["Type"] == "Face"
    assert [photo.read_bytes() for photo in photos] == before

    learned = Recognizer.train(photos[4:], from_tags=True)
    assert {result.person: result.box for result in learned.identify(scene)} == boxes


@pytest.mark.parametrize("kind", ["jpg", "tif", "webp", "avif"])
def test_each_format_gives_its_stored_size_and_turn(kind, tmp_path):
    pixels = np.zeros((60, 100), np.uint8)
    pixels[10:30, 20:30] = 255
    for turn in STORING:
        picture = StoredPicture.of(path := save_turned(pixels, tmp_path / f"a.{kind}", turn))
        assert picture[:3] == (*stored(pixels, turn).size, turn)
        assert read_image(path)[20, 25].min() > 200
        assert picture.box_of(picture.area_of((20, 10, 10, 20))) == (20, 10, 10, 20)


def test_heic_gives_its_stored_size_and_turn(request):
    heic = request.config.rootpath / "tests/photos/heic/orientation-6.heic"
    assert StoredPicture.of(heic)[:3] == (80, 70, 6)


@pytest.mark.parametrize(
    "name", ["</mwg-rs:Name><a b='\"'/>&amp;]]><!--", "Zoë 名 😀 {a=b,c}|\\\n\tx", "a\x01\udce9b"]
)
def test_any_name_stays_text(name, recognizer, photo, exiftool):
    recognizer.rename("Ann", name)
    recognizer.tag(photo)
    [tags] = exiftool(f"{photo}.xmp")
    written = {region["Name"] for region in tags["RegionInfo"]["RegionList"]}
    assert written == {"Ben", name.replace("\x01\udce9", "\ufffd\ufffd")}
    assert recognizer.tag(photo) == {}


@pytest.mark.parametrize(("name", "encoding"), [("a.jpg.xmp", "utf-8-sig"), ("a.xmp", "utf-16")])
def test_all_else_in_a_sidecar_stays(name, encoding, recognizer, photo, exiftool):
    (theirs := photo.with_name(name)).write_text(THEIRS, encoding)
    assert recognizer.tag(photo) == {f"{photo}.xmp": ["Uncle Bob", "Ben"]}
    [tags] = exiftool(sidecar := photo.with_name("a.jpg.xmp"))
    assert (tags["Rating"], tags["Label"]) == (4, "two\nlines, café")
    bob, ben, rex = tags["RegionInfo"]["RegionList"]
    assert (bob["Name"], ben["Name"], rex["Name"]) == ("Uncle Bob", "Ben", "Rex")
    assert (ben["Description"], ben["Area"]["W"]) == ("who?", 0.2)
    assert b"<!-- a remark -->" in sidecar.read_bytes()
    assert theirs == sidecar or theirs.read_text(encoding) == THEIRS


def test_only_its_own_names_follow_the_model(run, recognizer, photo, tmp_path):
    photo.chmod(0o640)
    recognizer.save(model := tmp_path / "people.sieve")
    command = ("tag", model, tmp_path, "--index", tmp_path / "index")
    assert "a.jpg.xmp: " in run(*command).stdout
    written = (sidecar := tmp_path / "a.jpg.xmp").stat()
    assert written.st_mode & 0o777 == 0o640
    assert not run(*command).stdout
    assert not run(*command, "--max-wrong", "1e-30").stdout
    assert sidecar.stat().st_mtime_ns == written.st_mtime_ns

    sidecar.write_bytes(sidecar.read_bytes().replace(b"rs:Name>Ben", b"rs:Name>Carl"))
    recognizer.rename("Ann", "Anna")
    recognizer.tag(photo)
    assert names_in(photo) == ["Anna", "Carl"]
    recognizer.forget("Anna")  # so she may be another model's
    assert recognizer.tag(photo) == {}
    recognizer.rename("Ben", "Anna")
    recognizer.tag(photo)
    assert names_in(photo) == ["", "Carl"]


def test_a_new_sidecar_hides_no_name_inside_the_photo(recognizer, photo, exiftool):
    exiftool(mwg(("Uncle Bob", LEFT), ("Far away", "X=0.9,Y=0.9,W=0.1,H=0.1")), photo)
    recognizer.tag(photo)
    assert names_in(photo) == ["Ben", "Far away", "Uncle Bob"]
    assert recognizer.tag(photo) == {}


@pytest.mark.parametrize(
    "content", ["<x:xmpmeta", "<notes/>", '<!DOCTYPE a [<!ENTITY b "c">]>' + THEIRS]
)
def test_an_unsound_sidecar_is_left_as_it_is(content, recognizer, photo, caplog):
    (sidecar := photo.with_name("a.jpg.xmp")).write_text(content, "utf-8")
    assert recognizer.tag(photo) == {}
    assert sidecar.read_text("utf-8") == content
    assert "a.jpg.xmp is not XMP" in caplog.text


def test_a_sidecar_that_cannot_be_written_stops_no_other(recognizer, scene, photo):
    photo.with_name("a.jpg.xmp").mkdir()
    other = save(scene, photo.with_name("b.png"))
    with pytest.raises(FacesieveError, match="1 sidecar"):
        recognizer.tag([photo, other])
    assert names_in(other) == ["Ann", "Ben"]


def test_train_reads_what_other_programs_wrote(run, scene, orl, exiftool, tmp_path):
    inside, beside, windows, _ = (
        save(np.roll(scene, shift, 0), tmp_path / "heap" / name)
        for shift, name in enumerate(["in.jpg", "by.png", "ms.jpg", "untagged.jpg"])
    )
    exiftool(mwg(("Ann", LEFT), ("Ben", RIGHT), ("Ghost", "X=0.9,Y=0.9,W=0.1,H=0.1")), inside)
    exiftool(mwg(("Wrong", LEFT), ("Unknown", RIGHT)), beside)
    exiftool(mwg(("ann", LEFT)), f"{beside}.xmp")
    exiftool(
        "-RegionInfoMP={Regions=[{PersonDisplayName=Ben,Rectangle=.43|,.1|,.25|,.45}]}", windows
    )

    result = run("train", tmp_path / "heap", "-o", model := tmp_path / "m", "--from-tags")
    assert "no face found where Ghost is tagged" in result.stderr
    recognizer = Recognizer.load(model)
    files = {
        name.title(): [each.file for each in album] for name, album in recognizer.photos.items()
    }
    assert files == {"Ann": ["by.png", "in.jpg"], "Ben": ["in.jpg", "ms.jpg"]}
    assert [each.person.title() for each in recognizer.identify(orl[4:6, 4])] == ["Ann", "Ben"]
    with pytest.raises(FacesieveError, match="named face region"):
        Recognizer.train(tmp_path / "heap/untagged.jpg", from_tags=True)
