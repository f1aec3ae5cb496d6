"""What lets a checkpoint travel: saving, model cards, pushing, and errors on opening. graphbert's models share it."""

from .cards import CardText
from .damage import naming_damage
from .parts import PortableConfig, PortableModel, Pushable
from .side_files import write_side_files
from .upload import push_folder

__all__ = [
    "CardText",
    "PortableConfig",
    "PortableModel",
    "Pushable",
    "naming_damage",
    "push_folder",
    "write_side_files",
]
