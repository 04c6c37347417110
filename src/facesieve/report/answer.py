"""An evaluation's summary in plain words: how it went, what the files were, and what to do next."""

from collections import Counter
from typing import Any

_MAX_NAMED = 3  # people in one piece of advice


def answer(summary: dict[str, Any]) -> list[str]:
    """How often the enrolled people were named, and how often strangers were."""
    right, wrong, strangers = (
        summary["open_set"][key] for key in ("rightly_named", "wrongly_named", "strangers_named")
    )
    members = (
        f"Your people got the right name {right:.1f}% of the time, someone else's {wrong:.1f}%, "
        f"and no name {100 - right - wrong:z.1f}%."
    )
    if strangers is None:
        return [members, "No stranger was tested, so how often one would get a name is not known."]
    aim, tests = summary["open_set"]["false_match_rate"], _count(summary["strangers"], "test")
    others = f"Strangers got a name in {strangers:.1f}% of {tests}. The aim is at most {aim:g}%."
    return [members, others]


def file_counts(summary: dict[str, Any]) -> str:
    """Where every file went."""
    files = summary["files"]
    groups = {
        "tested": files["tested"],
        "only enrolled or learned from": files["never_tested"],
        "left out": len(files["left_out"]),
        "not taken for photos": len(files["not_photos"]),
    }
    listed = ", ".join(f"{number:,} {group}" for group, number in groups.items() if number)
    return f"Of {_count(files['total'], 'file')}: {listed}."


def next_steps(summary: dict[str, Any]) -> list[str]:
    """What would help, the most urgent first."""
    mistakes, open_set = summary["mistakes"], summary["open_set"]
    misnamed = {each["path"] for each in mistakes if each["outcome"] == "misnamed"}
    missed = [each for each in mistakes if each["outcome"] == "missed"]
    unclear = {each["path"] for each in missed if each["reason"]}
    doubted = Counter(each["person"] for each in missed if not each["reason"])

    steps = []
    if misnamed:
        steps.append(
            f"{_count(len(misnamed), 'photo')} got someone else's name: check that each is filed "
            "under the right person."
        )
    if open_set["strangers_named"] is None:
        steps.append(
            "To test strangers, use five or more people with two photos each, or list some "
            "photos with the role 'stranger'."
        )
    elif open_set["strangers_named"] > open_set["false_match_rate"]:
        steps.append(
            "To name fewer strangers, lower --false-match-rate, as to "
            f"{open_set['false_match_rate'] / 1000:g}. Your people will be missed more often."
        )
    if unclear:
        steps.append(f"{_count(len(unclear), 'missed photo')} had no clear face: use clearer ones.")
    if doubted and summary["recipe"] != "deep":
        steps.append("Try --recipe deep, which names far more people in everyday photos.")
    if doubted:
        people = ", ".join(person for person, _ in doubted.most_common(_MAX_NAMED))
        steps.append(f"Add photos in more lights and poses, first of those most missed: {people}.")
    steps.append("When this is good enough, run facesieve train with the same photos and settings.")
    return steps


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
