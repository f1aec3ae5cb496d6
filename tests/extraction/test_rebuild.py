import csv
from itertools import product

from benchmarks.rebuild_roc_mcnc import main, split_of
from datasets_scripts import load
from datasets_scripts.documents import stream_documents


def test_the_split_rule_is_that_of_the_published_set(corpora):
    assert {split_of(story) for story in stream_documents(corpora / "rocstories", split="validation")} == {"validation"}


def test_a_csv_becomes_chains_and_questions(parsers, tmp_path):
    with (tmp_path / "roc.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["storyid", "storytitle", *(f"sentence{number}" for number in range(1, 6))])
        things = ["kite", "book", "lamp", "coat", "drum", "vase"]
        for number, (name, thing) in enumerate(product(["Ann", "Ann", "Mia"], things)):
            story = [f"{name} woke up.", "She ate.", "She left.", "She entered a shop.", f"She bought a {thing}."]
            writer.writerow([number, "Shopping", *story])
    main([str(tmp_path / "roc.csv"), "--output", str(tmp_path / "out"), "--splits", "train"])
    stories = {tuple(story["sentences"]): story for story in stream_documents(tmp_path / "roc.csv")}
    questions = load(tmp_path / "out/questions.train.jsonl.gz")
    assert len(questions) == sum(split_of(story) == "train" for story in stories.values()) > 5
    for question in questions:
        assert [event["predicate"] for event in question["context"]] == ["wake up", "eat", "leave", "enter"]
        assert question["candidates"][question["label"]]["object"] == things[int(question["id"]) % 6]
