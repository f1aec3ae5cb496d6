"""Events as annotation tools hold them. Each tool's module has a `LAYOUT` that reads its files, and a `write`."""

from . import brat, doccano, label_studio

TOOLS = {tool.LAYOUT.name: tool for tool in (brat, doccano, label_studio)}
