"""A stand-in for the Hub, in memory and on loopback: the routes that `huggingface_hub` calls to push and to download.

Binary files arrive through LFS, in one part. It has no Xet, no pull requests and no dataset viewer.
"""

import base64
import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

import yaml
from pathspec import GitIgnoreSpec

USER, TOKEN = "someone", "hf_standInTokenOfTheTests"
DATE = "2020-01-01T00:00:00.000Z"
_API = r"/api/(?P<kind>model|dataset)s/(?P<name>[^/]+/[^/]+)"
ROUTES = {
    "POST /api/repos/create": "create",
    "POST /api/validate-yaml": "validate",
    f"GET {_API}(/revision/(?P<revision>[^/]+))?": "info",
    f"GET {_API}/tree/(?P<revision>[^/]+)(/(?P<path>.*))?": "tree",
    f"GET {_API}/commits/(?P<revision>[^/]+)": "history",
    f"POST {_API}/paths-info/(?P<revision>[^/]+)": "paths",
    f"POST {_API}/branch/(?P<branch>[^/]+)": "branch",
    f"POST {_API}/preupload/(?P<revision>[^/]+)": "preupload",
    f"POST {_API}/commit/(?P<revision>[^/]+)": "commit",
    r"POST /((?P<kind>dataset)s/)?(?P<name>[^/]+/[^/]+)\.git/info/lfs/objects/batch": "lfs_batch",
    r"PUT /lfs/(?P<oid>\w+)": "lfs_upload",
    "(GET|HEAD) /((?P<kind>dataset)s/)?(?P<name>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<path>.+)": "resolve",
}
WRITING = ("create", "branch", "preupload", "commit", "lfs_batch")
LFS_SUFFIXES = (".safetensors", ".parquet", ".bin")


class Refusal(Exception):
    """A status, and the code by which the client chooses its exception."""


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=dict)  # hash -> path -> bytes
    branches: dict = field(default_factory=dict)

    def add_commit(self, branch, files):
        self.branches[branch] = secrets.token_hex(20)  # Clients cache by this hash, so no two tests may share one.
        self.commits[self.branches[branch]] = files
        return self.branches[branch]

    def files(self, revision="main"):
        return self.commits[self.branches.get(revision, revision)]


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.large_files = {}, {}

    def repository(self, repo_id, kind="model"):
        return self.repositories[kind, repo_id]


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        self.query, self.extra = parse_qs(url.query), {}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self.status = 200
            content = self.route(f"{self.command} {url.path}")
        except Refusal as refusal:
            self.status, code = refusal.args
            self.extra["X-Error-Code"], content = code, {"error": code}
        if not isinstance(content, bytes):
            content, self.extra["Content-Type"] = json.dumps(content).encode(), "application/json"
        self.send_response(self.status)
        for name, value in (self.extra | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass

    def route(self, request):
        found = ((match, method) for pattern, method in ROUTES.items() if (match := re.fullmatch(pattern, request)))
        match, method = next(found, (None, None))
        if match is None:
            raise Refusal(404, "NoSuchRoute")
        parts = {name: unquote(value) for name, value in match.groupdict().items() if value}
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if method in WRITING and not known:
            raise Refusal(401, "Unauthorized")
        if "name" in parts:
            self.name, self.revision = parts.pop("name"), parts.pop("revision", "main")
            self.kind = parts.pop("kind", "model")
            self.repository = self.server.repositories.get((self.kind, self.name))
            if self.repository is None or (self.repository.private and not known):
                raise Refusal(404 if known else 401, "RepoNotFound")
            self.sha = self.repository.branches.get(self.revision, self.revision)
            if self.sha not in self.repository.commits:
                raise Refusal(404, "RevisionNotFound")
            self.files, self.extra["X-Repo-Commit"] = self.repository.commits[self.sha], self.sha
        return getattr(self, method)(**parts)

    def page(self, kind, name):
        return f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type") or "model", f"{asked.get('organization') or USER}/{asked['name']}"
        if (kind, name) in self.server.repositories:
            self.status = 409
        else:
            repository = Repository(bool(asked.get("private")) or asked.get("visibility") == "private")
            repository.add_commit("main", {".gitattributes": b""})
            self.server.repositories[kind, name] = repository
        return {"url": self.page(kind, name)}

    def validate(self):
        if header := re.match(r"(?s)---\n(.*?)\n---", json.loads(self.body)["content"]):
            try:
                yaml.safe_load(header[1])
            except yaml.YAMLError as error:
                self.status = 400
                return {"errors": [{"message": str(error)}]}
        return {}

    def info(self):
        siblings = [{"rfilename": path} for path in self.files]
        return {"id": self.name, "sha": self.sha, "private": self.repository.private, "siblings": siblings}

    def entries(self):
        folders = {str(parent) for path in self.files for parent in PurePosixPath(path).parents} - {"."}
        return [{"type": "directory", "path": path, "oid": self.sha} for path in folders] + [
            {"type": "file", "path": path, "size": len(content), "oid": _blob_id(content)}
            for path, content in self.files.items()
        ]

    def tree(self, path="."):
        depth = None if self.query.get("recursive", [""])[0].lower() == "true" else 1
        inside = [item for item in self.entries() if PurePosixPath(path) in PurePosixPath(item["path"]).parents[:depth]]
        if not inside:
            raise Refusal(404, "EntryNotFound")
        return inside

    def paths(self):
        return [item for item in self.entries() if item["path"] in parse_qs(self.body.decode())["paths"]]

    def history(self):
        blank = {"authors": [], "date": DATE, "title": "", "message": ""}
        return [{"id": sha, **blank} for sha in reversed(self.repository.commits)]

    def branch(self, branch):
        self.status = 409 if branch in self.repository.branches else 200
        self.repository.branches.setdefault(branch, self.sha)
        return {}

    def preupload(self):
        asked = json.loads(self.body)
        ignored = GitIgnoreSpec.from_lines(asked.get("gitIgnore", self.files.get(".gitignore", b"").decode()).split())
        for file in asked["files"]:
            file["uploadMode"] = "lfs" if file["path"].endswith(LFS_SUFFIXES) else "regular"
            file["shouldIgnore"] = ignored.match_file(file["path"])
        return asked

    def lfs_batch(self):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            item["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{item['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def lfs_upload(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "WrongChecksum")
        self.server.large_files[oid] = self.body
        return {}

    def commit(self):
        files = dict(self.files)
        for operation in map(json.loads, self.body.splitlines()[1:]):
            if operation["key"] == "file":
                files[operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "lfsFile":
                files[operation["value"]["path"]] = self.server.large_files[operation["value"]["oid"]]
            elif operation["key"] != "deletedFile" or files.pop(operation["value"]["path"], None) is None:
                raise Refusal(404, "EntryNotFound")
        sha = self.repository.add_commit(self.revision, files)
        return {"commitOid": sha, "commitUrl": f"{self.page(self.kind, self.name)}/commit/{sha}"}

    def resolve(self, path):
        if (content := self.files.get(path)) is None:
            raise Refusal(404, "EntryNotFound")
        self.extra["ETag"] = f'"{_blob_id(content)}"'
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, stop = int(wanted[1]), min(int(wanted[2] or len(content)) + 1, len(content))
            self.status, self.extra["Content-Range"] = 206, f"bytes {start}-{stop - 1}/{len(content)}"
            return content[start:stop]
        return content
