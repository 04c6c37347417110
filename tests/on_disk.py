"""Writing folders of photos, and reading back whose they are."""

from synthetic import face, save

from facesieve.photos.sources import labelled

IMAGE = face(0, 0)


def make(folder, *names):
    for name in names:
        save(IMAGE, folder / name, format="PNG")
    return folder


def found(source, folder):
    return [
        (photo.source.relative_to(folder).as_posix(), photo.person) for photo in labelled(source)
    ]
