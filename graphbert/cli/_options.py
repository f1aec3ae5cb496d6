"""Options that several commands share."""

import argparse
import codecs
import json
from typing import Any, NoReturn

from datasets_scripts.events import Event
from datasets_scripts.values import DataError, parse_json


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, found {text!r}")
    return int(text)


def page_name(text: str) -> str:
    if not text.lower().endswith((".html", ".htm")):
        raise argparse.ArgumentTypeError(f"{text}: end the name with .html")
    return text


def event_argument(text: str) -> Event:
    """Words as they are, or an event's fields as JSON."""
    try:
        return parse_json(text) if text.lstrip().startswith("{") else text
    except json.JSONDecodeError as error:
        raise argparse.ArgumentTypeError(f"{text!r:.60} is not valid JSON ({error.msg})") from None
    except DataError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def encoding_name(text: str) -> str:
    try:
        return codecs.lookup(text).name
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {text!r}") from None


def add_data_options(parser: argparse.ArgumentParser, split: str | None = None) -> None:
    parser.add_argument("--format", help="the data's layout, where it should not be told from its fields")
    parser.add_argument("--encoding", type=encoding_name, default="utf-8", help="of text files (default: utf-8)")
    default = f" (default: {split})" if split else ""
    parser.add_argument("--split", default=split, help=f"where a folder or corpus holds several{default}")


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `datasets_scripts.load`."""
    return {"format": args.format, "encoding": args.encoding, "split": args.split}


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1, ... (default: a GPU, unless the model is faster on a CPU)")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--batch-size", type=positive_integer, default=64, help="default: %(default)s")
    add_device_option(parser)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")


def model_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `load_pipeline`."""
    return {"batch_size": args.batch_size, "device": args.device, "dtype": args.dtype}


def add_relation_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--relation", choices=["sequence", "cause"], default="sequence", help="the graph's edges to use (%(default)s)"
    )
