"""Label Studio's JSON tasks, with `Labels` on a `Text` and `Relations` between them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ...files import Placed, Source
from ...values import DataError, Row, brief, checked_offset
from ..layout import Layout
from ..triggers import record_reader
from .spans import Marks, Relation, Span, events_of, from_utf16, marks_of, participant_labels

SUFFIX = ".json"


def _results(task: Row) -> list[Row] | None:
    """What a person submitted or, in a file that has not been through the tool, what was predicted."""
    if "annotations" not in task:
        return task["predictions"][0]["result"] if task.get("predictions") else None
    done = [one for one in task["annotations"] if not one.get("was_cancelled")]
    done = [one for one in done if one.get("ground_truth")] or done
    if not done:
        raise DataError("the task was skipped or not annotated, so its silence is no label; export the annotated ones")
    if len(done) > 1:
        raise DataError(f"the task has {len(done)} annotations; keep one, or mark it as the ground truth")
    return done[0]["result"]


def _text(task: Row, source: Source) -> str:
    name = source.text_field or "text"
    if not isinstance(text := task["data"].get(name), str):
        raise DataError(f"the task's data has no {name!r}, only {brief(list(task['data']))}; give --text-field")
    return text


def _span(text: str, value: Row) -> tuple[int, int]:
    start, end = (checked_offset(value[side], "an offset") for side in ("start", "end"))
    # Older versions count as a browser does. A line break is written as \n in the span's text.
    for span in (start, end), (from_utf16(text, start), from_utf16(text, end)):
        if value.get("text") in (None, words := text[slice(*span)], words.replace("\n", "\\n")):
            return span
    raise DataError(f"a label's text is {brief(value['text'])}, but {start}:{end} holds {text[start:end]!r:.60}")


def _marks(task: Row, source: Source) -> Marks:
    text, spans, relations = _text(task, source), [], []
    for result in _results(task) or ():
        if result["type"] == "labels":
            span = _span(text, result["value"])
            spans += [(result.get("id"), Span(*span, label)) for label in result["value"]["labels"]]
        elif result["type"] == "relation":
            ends = result["from_id"], result["to_id"]
            start, end = reversed(ends) if result.get("direction") == "left" else ends
            relations += [Relation(start, end, role) for role in result.get("labels") or [None]]
        else:
            source.leave_out(f"results of the type {result['type']!r:.40}")
    return spans, relations


def _read(source: Source) -> Placed:
    plain, marked = Source(source.path, source.encoding), []  # The text's field lies within `data`.
    for _, task in plain.records():
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # The second pass says where.
            marked.append(_marks(task, Source(source.path, text_field=source.text_field)))
    participants, with_arguments = participant_labels(marked), any(relations for _, relations in marked)

    def rows(task: Row, _: Source) -> Iterator[Row]:
        events = events_of(_marks(task, source), participants, source, with_arguments)
        name = task["data"].get("row_id", task.get("id"))
        yield {"id": name, "text": _text(task, source), "events": None if _results(task) is None else events}

    return record_reader(rows, "a task with data and annotations, as the JSON export has")(plain)


def _is_label_studio(source: Source) -> bool:
    task = Source(source.path, source.encoding).first_record if source.holds_json else {}
    return isinstance(task.get("data"), dict) and ("annotations" in task or "predictions" in task)


def write(rows: Sequence[Row], path: Path) -> None:
    """Tasks whose labels are predictions, for a person to accept or correct."""
    path.write_text(json.dumps(list(map(_task, rows)), ensure_ascii=False, indent=1), encoding="utf-8")


def _task(row: Row) -> Row:
    text, (spans, relations) = row["text"], marks_of(row)
    results: list[Row] = [
        {"id": f"s{key}", "type": "labels", "from_name": "label", "to_name": "text"}
        | {"value": {"start": start, "end": end, "text": text[start:end], "labels": [label]}}
        for key, (start, end, label) in spans
    ]
    roles: dict[tuple[int, int], list[str | None]] = {}  # The tool holds one relation between two spans.
    for start, end, role in relations:
        roles.setdefault((start, end), []).append(role)
    results += [
        {"type": "relation", "from_id": f"s{start}", "to_id": f"s{end}", "direction": "right", "labels": own}
        for (start, end), own in roles.items()
    ]
    predictions = [] if row["events"] is None else [{"model_version": "graphbert", "result": results}]
    return {"data": {"text": text, "row_id": row["id"]}, "predictions": predictions}


def interface(rows: Sequence[Row]) -> str:
    """The project's labeling configuration. The tool shows only the labels that this names."""
    marked, view = list(map(marks_of, rows)), ElementTree.Element("View")
    relations = ElementTree.SubElement(view, "Relations", choice="multiple")
    for role in sorted({str(relation.role) for _, own in marked for relation in own}):
        ElementTree.SubElement(relations, "Relation", value=role)
    labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for label in sorted({span.label for spans, _ in marked for _, span in spans}):
        ElementTree.SubElement(labels, "Label", value=label)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if not len(relations):
        view.remove(relations)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode")


LAYOUT = Layout("label-studio", "triggers", _is_label_studio, _read)
