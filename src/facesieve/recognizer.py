"""The facade: photos in, names out."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any, Self, cast

from facesieve import pipeline
from facesieve.archive import Archive
from facesieve.arrays import Bytes, Floats
from facesieve.errors import FacesieveError
from facesieve.faces.face import Box, Face, embeddings_of, pixels_of
from facesieve.files import real_path
from facesieve.matching.calibration import check_rate
from facesieve.matching.gallery import UNDATED, check_room
from facesieve.model import Model
from facesieve.photos import sources
from facesieve.photos.footage import Footage, Frames
from facesieve.photos.photo import person_name
from facesieve.photos.sources import Image, Names, PathLike, Photos
from facesieve.pipeline import PhotosOrFaces, Reading
from facesieve.results import MAX_WRONG, EnrolledPhoto, Event, FoundPhoto, Result, Verdict
from facesieve.store import storage
from facesieve.store.format import VERSION
from facesieve.store.live import LiveModel
from facesieve.tasks import enrolment, finding, identification, repair
from facesieve.tasks.screening import common_proportion
from facesieve.tasks.tracking import portraits
from facesieve.tasks.tracking.lookout import Lookout
from facesieve.tasks.tracking.watcher import ABSENCE, Watcher


class Recognizer:
    """A model, and the people enrolled in it. A new one has nobody: `enroll`, `train` or `load`.

    A photo is a path, a file's bytes, a Pillow image, or an array of uint8, uint16 or float that
    is grey (h, w) or colour (h, w, 3) in RGB order. Photos that cannot be used are named on the
    "facesieve" logger, and the rest go on. Threads may share one recogniser.

    Parameters
    ----------
    model : Model, optional
        What `train` learned, or `load` read. By default it is the package's own.
    recipe, budget, align, network
        Which of the package's models to take, as for `train`.

    Examples
    --------
    >>> recognizer = Recognizer()
    >>> recognizer.enroll(orl.images[[0, 10]], ["s1", "s2"])
    2
    >>> recognizer.identify(orl.images[12])[0].person
    's2'
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        recipe: str | None = None,
        budget: int | None = None,
        align: str = "detect",
        network: PathLike | None = None,
    ) -> None:
        if model is None:
            from facesieve.training.train import untrained

            model = untrained(recipe, align, budget, network=network)
        elif not isinstance(model, Model):
            raise FacesieveError(
                f"{model!r:.80} is no model: pass recipe=..., or open a file with Recognizer.load."
            )
        self.model = model  # never changed, only replaced, so that readers need no lock
        self._lock = threading.RLock()
        self._checksums: dict[Path, bytes] = {}  # of each file as this object last read or wrote it

    def __reduce__(self) -> tuple[type[Self], tuple[Model], dict[str, object]]:
        return type(self), (self.model,), {"_checksums": dict(self._checksums)}

    @classmethod
    def train(
        cls,
        photos: Photos,
        names: Names | None = None,
        *,
        recipe: str | None = None,
        budget: int | None = None,
        align: str = "detect",
        prior: "PathLike | Recognizer | None" = "default",
        enroll: bool = True,
        seed: int = 0,
        false_match_rate: float = 0.01,
        sampling: str | None = None,
        search: str | None = None,
        from_tags: bool = False,
        network: PathLike | None = None,
    ) -> Self:
        """Learn a model from photos, and enrol their people.

        Parameters
        ----------
        photos : path, photo or sequence of photos
            A folder with a subfolder a person, a list file, or photos that go with `names`.
        names : str or sequence, optional
            One name for all the photos, or one for each.
        recipe : {"jets", "deep", "spots", "choi2012", "gokberk2003"}, default "jets"
            The one that needs no network, the most accurate, the smallest, or one of the papers'.
        budget : int, optional
            How many locations to keep. Each recipe has its own default.
        align : {"detect", "none"}, default "detect"
            Whether to find each face, or to take the photos as already cropped.
        prior : "default", "none", path or Recognizer, default "default"
            What `jets` and `spots` start from: the package's prior, nothing, or your own model.
        enroll : bool, default True
            Whether to enrol the people, or only to learn from them.
        seed : int, default 0
            Fixes every random choice.
        false_match_rate : float, default 0.01
            The share of strangers who may get a name.
        sampling : {"lattice", "graph", "dense"}, optional
            For gokberk2003: the candidate locations.
        search : {"bif", "sfs", "sffs", "sbs", "sbfs", "plus-minus", "tabu", "genetic"}, optional
            For gokberk2003: how to search among them.
        from_tags : bool, default False
            Whether to take the names from XMP face regions, in sidecars or inside the photos.
        network : "mbf", "mfn" or path, optional
            For deep, which it implies: the usual network, a smaller one, or your own ONNX file.

        Returns
        -------
        Recognizer

        Examples
        --------
        >>> Recognizer.train(orl.images[[0, 10]], ["s1", "s2"], recipe="spots").people
        ['s1', 's2']
        """
        from facesieve.tasks.learning import tagged_photos, trained
        from facesieve.training.train import recipe_for, settings_for

        check_rate(false_match_rate)
        settings = settings_for(
            recipe, budget, seed, sampling=sampling, search=search, network=network
        )
        chosen = recipe_for(
            settings, align, prior.model if isinstance(prior, Recognizer) else prior
        )
        if from_tags:
            photos = tagged_photos(photos, names, align)
        return cls(trained(chosen, sources.labelled(photos, names), false_match_rate, enroll))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file of this or any earlier release.

        Parameters
        ----------
        path : path
            The model file.

        Returns
        -------
        Recognizer

        Examples
        --------
        >>> Recognizer.load(model_path).people
        ['s1', 's2']
        """
        model, checksum = storage.load(Path(path))
        recognizer = cls(model)
        recognizer._checksums[real_path(Path(path))] = checksum
        return recognizer

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model file, whole or not at all.

        Parameters
        ----------
        path : path
            The model file.
        overwrite : bool, default False
            Without it, a file with people in it is replaced only if this object loaded or saved
            it, and nothing has changed it since.

        Examples
        --------
        >>> recognizer.save(model_path.with_name("copy.sieve"))
        """
        with storage.locked(Path(path)), self._lock:
            real = real_path(Path(path))
            storage.check_writable(Path(path), overwrite, self._checksums.get(real))
            self._checksums[real] = storage.save(self.model, Path(path))

    @classmethod
    @contextmanager
    def edit(cls, path: PathLike) -> Iterator[Self]:
        """Load a model, let a block change it, and save it, while other writers wait their turn.

        Parameters
        ----------
        path : path
            The model file. It stays as it was if the block raises an error.

        Yields
        ------
        Recognizer

        Examples
        --------
        >>> with Recognizer.edit(model_path) as recognizer:
        ...     recognizer.forget("s2")
        """
        storage.load(Path(path))  # a wrong path is refused before a lock file is made beside it
        with storage.locked(Path(path)):
            recognizer = cls.load(path)
            yield recognizer
            recognizer.save(path)

    @property
    def people(self) -> list[str]:
        """The enrolled people, in the order of their first enrolment."""
        return list(self.model.gallery.people)

    @property
    def photos(self) -> dict[str, list[EnrolledPhoto]]:
        """Each enrolled person's photos, by file name, date and id."""
        gallery = self.model.gallery
        photos: dict[str, list[EnrolledPhoto]] = {person: [] for person in gallery.people}
        columns = gallery.owners, gallery.files, gallery.days, gallery.ids.tolist()
        for owner, file, day, number in zip(*columns, strict=True):
            enrolled = None if day == UNDATED else date.fromordinal(day)
            photos[gallery.people[owner]].append(EnrolledPhoto(file or None, enrolled, number))
        return photos

    @property
    def false_match_rate(self) -> float:
        """The share of strangers who may get a name. Setting it needs no retraining."""
        return self.model.calibration.false_match_rate

    @false_match_rate.setter
    def false_match_rate(self, rate: float) -> None:
        self._change(lambda model: model.at_rate(rate))

    def faces(self, photos: Photos) -> list[Face]:
        """Find and embed every face, for `identify`, `enroll` and `verify` to take.

        Parameters
        ----------
        photos : path, photo or sequence of photos
            Photos, folders or list files. One with no face gives none.

        Returns
        -------
        list of Face
            Photo by photo, the most prominent first.

        Examples
        --------
        >>> first, second = recognizer.faces(orl.images[[30, 32]])
        >>> bool(recognizer.verify(first, second))
        True
        """
        return identification.faces_in(self._read(photos, self.model))

    def enroll(
        self,
        photos: PhotosOrFaces,
        names: Names | None = None,
        *,
        face: int | None = None,
        force: bool = False,
    ) -> int:
        """Add people, or more photos of them, without retraining.

        Parameters
        ----------
        photos : path, photo, Face, or a sequence of these
            A folder with a subfolder a person, a list file, or photos that go with `names`.
            A video file gives a few good and varied frames of its one person.
        names : str or sequence, optional
            One name for all the photos, or one for each.
        face : int, optional
            Which face of a group photo to take, counted from 1 on the left.
        force : bool, default False
            Whether to enrol even a photo that clearly shows another enrolled person.

        Returns
        -------
        int
            The number of new templates. A photo that is enrolled twice counts once.

        Examples
        --------
        >>> recognizer.enroll(orl.images[20:23], "s3")
        3
        """
        wanted = sources.labelled(pipeline.as_photos(photos), names)
        if names is None:
            wanted = sources.to_enrol(wanted)
        check_room(len(self.model.gallery) + len(wanted))
        readings = portraits.of_photos(self.model, wanted, face)
        common_proportion(readings, self.model.framing.proportion)
        return self._change(lambda model: enrolment.enrol(model, readings, force))

    def enroll_frames(
        self, frames: Frames, name: str, *, seconds: float | None = None, force: bool = False
    ) -> int:
        """Enrol one person from a few good and varied frames of a video, a camera or a stream.

        Parameters
        ----------
        frames : path, int, str or iterable
            As for `watch`. One person must clearly be in view the most.
        name : str
            That person.
        seconds : float, optional
            How much to read. The default is 10 seconds of a live source, and all of any other.
        force : bool, default False
            As for `enroll`.

        Returns
        -------
        int
            The number of new templates.

        Examples
        --------
        >>> recognizer.enroll_frames([orl.images[20]] * 25, "s3")
        1
        """
        readings = portraits.of_footage(self.model, Footage(frames), person_name(name), seconds)
        return self._change(lambda model: enrolment.enrol(model, readings, force))

    def forget(self, name: str, *, photo: PathLike | None = None, id: int | None = None) -> None:
        """Remove a person, or one of their photos. It is logged if training saw them too.

        Parameters
        ----------
        name : str
            The person, in any case and spacing.
        photo : path, optional
            The photo's file, or its name as `photos` lists it. A person goes with their last one.
        id : int, optional
            The id that `photos` lists, which is another way to say which photo.

        Examples
        --------
        >>> recognizer.forget("s2")
        >>> recognizer.people
        ['s1']
        """
        file = None if photo is None else Path(photo)
        readings = self._read(file, self.model) if file and file.is_file() else ()
        faces = [face for reading in readings for face in reading.faces]

        def without(model: Model) -> Model:
            rows = model.gallery.rows_named(person_name(name))
            rows = rows if id is None else repair.row_with_id(model.gallery, rows, id)
            rows = rows if file is None else repair.rows_of_photo(model, rows, file, faces)
            return repair.forgetting(model, rows)

        self._change(without)

    def rename(self, old: str, new: str) -> None:
        """Give a person another name. If someone already has it, the two become one person.

        Parameters
        ----------
        old, new : str
            The names.

        Examples
        --------
        >>> recognizer.rename("s2", "s1")
        >>> recognizer.people
        ['s1']
        """
        self._change(lambda model: repair.renaming(model, person_name(old), person_name(new)))

    def identify(self, photos: PhotosOrFaces, *, index: PathLike | None = None) -> list[Result]:
        """Name every face in some photos.

        Parameters
        ----------
        photos : path, photo, Face, or a sequence of these
            Photos, folders, list files or faces.
        index : path, optional
            A file that keeps the photos' faces, so that only new and changed ones are read.

        Returns
        -------
        list of Result
            One for each face, a photo's most prominent first, and at least one for each photo.

        Examples
        --------
        >>> [face.person for face in recognizer.identify(orl.images[[5, 35]])]
        ['s1', None]
        """
        return list(chain.from_iterable(self.identify_each(photos, index=index)))

    def identify_each(
        self, photos: PhotosOrFaces, *, index: PathLike | None = None
    ) -> Iterator[list[Result]]:
        """Name the faces in one photo after another, without waiting for the rest.

        Parameters
        ----------
        photos : path, photo, Face, or a sequence of these
            Photos, folders, list files or faces.
        index : path, optional
            A file that keeps the photos' faces, so that only new and changed ones are read.

        Returns
        -------
        iterator of list of Result
            Each photo's results, as `identify` gives them.

        Examples
        --------
        >>> [faces[0].person for faces in recognizer.identify_each(orl.images[[5, 15]])]
        ['s1', 's2']
        """
        found = identification.identify(Archive(photos, self.model, index))
        return (results for _, results in found)

    def find(
        self,
        name: str,
        photos: PhotosOrFaces,
        *,
        index: PathLike | None = None,
        max_wrong: float = MAX_WRONG,
    ) -> list[FoundPhoto]:
        """List the photos that show one enrolled person.

        Parameters
        ----------
        name : str
            The person, in any case and spacing.
        photos, index
            As for `identify`.
        max_wrong : float, default 0.5
            How many strangers' photos may be expected in the list, however many are searched.

        Returns
        -------
        list of FoundPhoto
            The surest first.

        Examples
        --------
        >>> len(recognizer.find("s1", orl.images[[5, 15, 35]]))
        1
        """
        return finding.find(Archive(photos, self.model, index), name, max_wrong)[0]

    def tag(
        self, photos: Photos, *, index: PathLike | None = None, max_wrong: float = MAX_WRONG
    ) -> dict[str, list[str]]:
        """Write the faces' names as XMP regions, to a.jpg.xmp beside a.jpg.

        No photo is changed, nor any name that someone else wrote.

        Parameters
        ----------
        photos : path or sequence of paths
            Photos, folders or list files.
        index, max_wrong
            As for `find`.

        Returns
        -------
        dict
            The path of each sidecar that was changed, and the names that it now has.

        Examples
        --------
        >>> from PIL import Image
        >>> Image.fromarray(orl.images[5]).save(photo := model_path.with_name("a.jpg"))
        >>> recognizer.tag(photo)
        {'...a.jpg.xmp': ['s1']}
        """
        from facesieve.tasks import tagging

        return dict(tagging.tag(Archive(photos, self.model, index), max_wrong))

    def watch(
        self,
        frames: Frames,
        *,
        frame_rate: float = 25,
        region: Box | None = None,
        min_face: int = 0,
        absence: float = ABSENCE,
        follow: PathLike | None = None,
        camera: str | None = None,
        snapshots: PathLike | None = None,
    ) -> Iterator[Event]:
        """Report one arrival and one departure for each visit. The false-match rate is a visit's.

        Parameters
        ----------
        frames : path, int, str or iterable
            A video file, a camera's number, a stream's address, or frames. Each frame is a photo,
            or a pair of a time in seconds and a photo.
        frame_rate : float, default 25
            Frames a second, for frames that come without times.
        region : (x, y, width, height), optional
            The only part of each frame to look at.
        min_face : int, default 0
            Faces that are fewer pixels high are ignored.
        absence : float, default 3
            The seconds out of sight that end a visit.
        follow : path, optional
            A model file whose latest content is used. Without it, this object's latest model is.
        camera : str, optional
            What events call the source.
        snapshots : path, optional
            A folder in which to keep each visit's best picture, for 30 days.

        Returns
        -------
        iterator of Event
            Each event as soon as it is settled.

        Examples
        --------
        >>> for event in recognizer.watch([orl.images[15]] * 25):
        ...     print(event.person, event.event, event.time)
        s2 arrived 0.0
        s2 left 0.96
        """
        current = LiveModel(Path(follow)).current if follow else lambda: self.model
        watcher = Watcher(current(), region, min_face, absence)
        folder = Path(snapshots) if snapshots else None
        return Lookout(Footage(frames, frame_rate), watcher, current, camera, folder).events()

    def verify(self, a: Image | Face, b: Image | Face) -> Verdict:
        """Say whether two photos show the same person, who need not be enrolled.

        Parameters
        ----------
        a, b : path, photo or Face
            Each must show one clear face that can be judged, or `FacesieveError` is raised.

        Returns
        -------
        Verdict

        Examples
        --------
        >>> bool(recognizer.verify(orl.images[30], orl.images[32]))
        True
        """
        model = self.model
        photos = (sources.one_photo(cast(Image, pipeline.as_photos(each))) for each in (a, b))
        first, second = (pipeline.read(photo, model) for photo in photos)
        return identification.verify(first, second, model)

    def embed(self, photos: Photos) -> Floats:
        """Describe every face by a vector, for your own search, clustering or classifier.

        Parameters
        ----------
        photos : path, photo or sequence of photos
            Photos, folders or list files.

        Returns
        -------
        (faces, length) array of float32
            Unit vectors, so a dot product is a cosine. The rows follow those results of
            `identify` that have a box. A photo with no face gives none.

        Examples
        --------
        >>> vectors = recognizer.embed(orl.images[[0, 1, 10]])
        >>> bool(vectors[0] @ vectors[1] > vectors[0] @ vectors[2])
        True
        """
        return embeddings_of(self.faces(photos)).reshape(-1, self.model.embedder.length)

    def crops(self, photos: Photos) -> Bytes:
        """Cut out every face as the model reads it, which is what its exports take.

        Parameters
        ----------
        photos : path, photo or sequence of photos
            Photos, folders or list files.

        Returns
        -------
        (faces, height, width) array of uint8
            In the order of `embed`. Those of `deep` have a last axis for red, green and blue.

        Examples
        --------
        >>> recognizer.crops(orl.images[:2]).shape
        (2, 80, 70)
        """
        framing = self.model.framing
        readings = pipeline.crop_all(sources.gather(photos), framing)
        return pixels_of(identification.faces_in(readings)).reshape(-1, *framing.array_shape)

    def info(self) -> dict[str, Any]:
        """Describe the model.

        Returns
        -------
        dict
            Its settings, sizes, thresholds and people, as plain values.

        Examples
        --------
        >>> recognizer.info()["template_bytes"]
        500
        """
        model = self.model
        ranking = model.gallery.ranking
        return {
            "recipe": model.settings.recipe,
            "budget": model.settings.budget,
            "align": model.framing.align,
            "seed": model.settings.seed,
            **model.settings.options,
            "false_match_rate": self.false_match_rate,
            "locations": len(model.selection.locations),
            "crop": list(model.framing.frame.shape),
            "pixels_read": int(model.footprint.sum()),
            "template_bytes": model.codec.n_bytes + ranking.shape[1] * ranking.itemsize,
            "threshold": model.matcher.threshold,
            "verify_threshold": model.calibration.threshold(),
            "calibrated_on": model.calibration.people,
            "learned_from": model.provenance.own_people,
            "templates": len(model.gallery),
            "people": self.people,
            "format": VERSION,
        }

    def _change(self, change: Callable[[Model], Model]) -> int:
        """Replace the model, one thread at a time, and give the number of templates gained."""
        with self._lock:
            before, self.model = self.model, change(self.model)
            return len(self.model.gallery) - len(before.gallery)

    @staticmethod
    def _read(photos: PhotosOrFaces, model: Model) -> Iterator[Reading]:
        return pipeline.read_each(sources.gather(pipeline.as_photos(photos)), model)
