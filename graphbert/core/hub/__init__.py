"""What lets a checkpoint travel: saving, model cards, pushing, and errors on opening."""

from .cards import CardText
from .damage import naming_damage
from .parts import PortableConfig, PortableModel, Pushable
from .side_files import write_side_files
from .upload import naming_hub_failures, push_folder

__all__ = [
    "CardText",
    "PortableConfig",
    "PortableModel",
    "Pushable",
    "naming_damage",
    "naming_hub_failures",
    "push_folder",
    "write_side_files",
]
