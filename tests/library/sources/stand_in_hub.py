"""A stand-in for the Hub's dataset repositories, on loopback, for the real huggingface_hub client to talk to.

Each route names the function of the client (release 2.8) whose source it was checked against. Large files take the
Git LFS route, whole or in parts; Xet is not imitated.
"""

import base64
import hashlib
import json
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "stand-in-write-token"
READ_TOKEN = "stand-in-read-token"
PART_BYTES = 4096
RESET_SECONDS = 41
_REPOSITORY = r"([^/]+/[^/]+)"


class Reply(Exception):
    def __init__(self, status=200, body=b"", headers=None):
        self.status = status
        self.body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.headers = headers or {}


def refusal(status, message, code=None):
    return Reply(status, {"error": message}, {"X-Error-Message": message, **({"X-Error-Code": code} if code else {})})


def is_large(name):
    return name.endswith((".safetensors", ".gz"))


def object_id(name, content):
    if is_large(name):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()] = files
        return self.head

    def resolve(self, revision):
        commit = self.head if revision == "main" else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return commit


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.objects = {}
        self.parts = {}
        self.requests = []
        self.broken = None  # a pattern for paths that answer with an error
        self.busy = None  # given a request's method and path, a status to refuse it with, or None
        self.cut = None  # a pattern for paths whose connection drops halfway through the content, either way
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def put(self, name, folder, *, private=False, tag=None):
        """Commit a folder without going through the client."""
        repository = self.repositories.setdefault(name, Repository(private))
        commit = repository.commit({path.name: path.read_bytes() for path in folder.iterdir()})
        if tag:
            repository.tags[tag] = commit
        return commit

    def refuse_at_first(self, status):
        """Each method and path is refused twice before it is answered."""
        tries = Counter()

        def busy(*request):
            tries[request] += 1
            return status if tries[request] <= 2 else None

        self.busy = busy

    def asked_for(self):
        """The names of the files that were requested."""
        return {path.rpartition("/")[2] for _, path in self.requests if "/resolve/" in path}


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append((self.command, path))
        cut, length = hub.cut and re.search(hub.cut, path), int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(length // 2 if cut else length)
        if cut and length:
            return
        try:
            if status := hub.busy and hub.busy(self.command, path):
                limit = {"RateLimit": f'"api";r=0;t={RESET_SECONDS}'} if status == 429 else {}
                raise Reply(status, b"<html>busy</html>", limit)
            if hub.broken and re.search(hub.broken, path):
                raise refusal(400, "out of order")
            for methods, pattern, route in _ROUTES:
                if self.command in methods and (found := re.fullmatch(pattern, path)):
                    raise route(self, *map(unquote, found.groups()))
            raise refusal(404, f"the stand-in has no route for {self.command} {path}")
        except Reply as reply:
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(reply.body[: len(reply.body) // 2] if cut else reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def log_message(self, *arguments):
        pass

    def token(self, *, write=False):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in ("", TOKEN, READ_TOKEN) or (write and not token):
            raise refusal(401, "Invalid credentials in Authorization header")
        if write and token != TOKEN:
            raise refusal(403, "You do not have the rights to write here")
        return token

    def repository(self, name, *, write=False):
        """`hf_raise_for_status`: without a token, a missing repository and a private one look alike."""
        token, repository = self.token(write=write), self.server.repositories.get(name)
        if repository is None or (repository.private and not token):
            raise refusal(404, "Repository not found", "RepoNotFound") if token else refusal(401, "Invalid username")
        return repository

    def create(self):
        """`HfApi.create_repo`"""
        self.token(write=True)
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        url = f"{self.server.url}/datasets/{name}"
        if asked["type"] != "dataset":
            raise refusal(400, "Not a dataset")
        if name in self.server.repositories:
            return Reply(409, {"error": "It exists", "url": url})
        self.server.repositories[name] = Repository(asked.get("visibility") == "private" or bool(asked.get("private")))
        self.server.repositories[name].commit({".gitattributes": b"*.safetensors filter=lfs\n*.gz filter=lfs\n"})
        return Reply(body={"url": url})

    def info(self, name, revision="main"):
        """`HfApi.dataset_info`"""
        repository = self.repository(name)
        commit = repository.resolve(revision)
        siblings = [{"rfilename": file} for file in repository.commits[commit]]
        return Reply(body={"id": name, "sha": commit, "private": repository.private, "siblings": siblings})

    def refs(self, name):
        """`HfApi.list_repo_refs`"""
        repository = self.repository(name)
        tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": to} for tag, to in repository.tags.items()]
        main = {"name": "main", "ref": "refs/heads/main", "targetCommit": repository.head}
        return Reply(body={"branches": [main], "converts": [], "tags": tags})

    def validate(self):
        """`HfApi._validate_yaml`"""
        found = re.match(r"---\n(.*?)\n---\n", json.loads(self.body)["content"], re.DOTALL)
        try:
            if found and yaml.safe_load(found[1]).get("license", "mit") not in ("mit", "cc-by-4.0"):
                raise yaml.YAMLError('"license" must be one of [mit, cc-by-4.0]')
        except yaml.YAMLError as error:
            return Reply(400, {"errors": [{"message": str(error)}]})
        return Reply(body={"errors": [], "warnings": []})

    def preupload(self, name):
        """`_fetch_upload_modes`"""
        files = self.repository(name, write=True).files
        answers = [
            {"path": path, "uploadMode": "lfs" if is_large(path) else "regular", "shouldIgnore": False}
            | ({"oid": object_id(path, files[path])} if path in files else {})
            for path in (file["path"] for file in json.loads(self.body)["files"])
        ]
        return Reply(body={"files": answers})

    def batch(self, name):
        """`post_lfs_batch_info`, `lfs_upload` and `_get_sorted_parts_urls`"""
        self.repository(name, write=True)
        objects = json.loads(self.body)["objects"]
        for entry in objects:
            if entry["oid"] not in self.server.objects:
                upload = {"href": f"{self.server.url}/lfs/{entry['oid']}"}
                if entry["size"] > PART_BYTES:
                    numbers = range(1, -(-entry["size"] // PART_BYTES) + 1)
                    upload["header"] = {f"{number:05}": f"{upload['href']}/{number}" for number in numbers}
                    upload["header"]["chunk_size"] = str(PART_BYTES)
                entry["actions"] = {"upload": upload, "verify": {"href": f"{self.server.url}/verify"}}
        return Reply(body={"transfer": "multipart", "objects": objects})

    def store(self, oid, content=None):
        """`_upload_single_part`"""
        content = self.body if content is None else content
        if hashlib.sha256(content).hexdigest() != oid:
            raise refusal(400, "The content does not match its id")
        self.server.objects[oid] = content
        return Reply()

    def store_part(self, oid, number):
        """`_upload_parts_iteratively`"""
        self.server.parts[f"{oid}-{number}"] = self.body
        return Reply(headers={"ETag": f"{oid}-{number}"})

    def complete(self, oid):
        """`_upload_multi_part`"""
        return self.store(oid, b"".join(self.server.parts[part["etag"]] for part in json.loads(self.body)["parts"]))

    def verify(self):
        """`lfs_upload`"""
        asked = json.loads(self.body)
        return Reply(200 if len(self.server.objects.get(asked["oid"], b"")) == asked["size"] else 404)

    def commit(self, name):
        """`_prepare_commit_payload` and `_send_commit`"""
        repository = self.repository(name, write=True)
        header, *changes = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", repository.head) != repository.head:
            raise refusal(412, "A commit has happened since")
        files = dict(repository.files)
        for change in changes:
            value = change["value"]
            if change["key"] == "deletedFile":
                del files[value["path"]]
            elif change["key"] == "lfsFile":
                files[value["path"]] = self.server.objects[value["oid"]]
            else:
                files[value["path"]] = base64.b64decode(value["content"])
        commit = repository.commit(files)
        return Reply(body={"commitOid": commit, "commitUrl": f"{self.server.url}/datasets/{name}/commit/{commit}"})

    def tag(self, name, revision):
        """`HfApi.create_tag`"""
        repository, tag = self.repository(name, write=True), json.loads(self.body)["tag"]
        if tag in repository.tags:
            raise refusal(409, "Tag reference exists already")
        repository.tags[tag] = repository.resolve(revision)
        return Reply(body={})

    def resolve(self, name, revision, file):
        """`get_hf_file_metadata` and `http_get`: a large file is a redirect that carries its id and size."""
        repository = self.repository(name)
        commit = repository.resolve(revision)
        headers = {"X-Repo-Commit": commit}
        if (content := repository.commits[commit].get(file)) is None:
            return Reply(404, headers={**headers, "X-Error-Code": "EntryNotFound"})
        oid = object_id(file, content)
        if not is_large(file):
            return self.content(content, {**headers, "ETag": f'"{oid}"'})
        self.server.objects[oid] = content
        location = f"http://localhost:{self.server.server_port}/lfs/{oid}"  # the Hub's is on another host too
        return Reply(302, b"", {**headers, "Location": location, "X-Linked-Etag": oid, "X-Linked-Size": len(content)})

    def large_file(self, oid):
        return self.content(self.server.objects[oid], {})

    def content(self, content, headers):
        """`http_get` resumes a download by asking for the rest."""
        if not (asked := re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))):
            return Reply(body=content, headers=headers)
        span = f"bytes {asked[1]}-{len(content) - 1}/{len(content)}"
        return Reply(206, content[int(asked[1]) :], {**headers, "Content-Range": span})


_ROUTES = (
    (["POST"], "/api/repos/create", _Handler.create),
    (["POST"], "/api/validate-yaml", _Handler.validate),
    (["GET"], f"/api/datasets/{_REPOSITORY}", _Handler.info),
    (["GET"], f"/api/datasets/{_REPOSITORY}/revision/([^/]+)", _Handler.info),
    (["GET"], f"/api/datasets/{_REPOSITORY}/refs", _Handler.refs),
    (["POST"], f"/api/datasets/{_REPOSITORY}/preupload/main", _Handler.preupload),
    (["POST"], f"/api/datasets/{_REPOSITORY}/commit/main", _Handler.commit),
    (["POST"], f"/api/datasets/{_REPOSITORY}/tag/([^/]+)", _Handler.tag),
    (["POST"], rf"/datasets/{_REPOSITORY}\.git/info/lfs/objects/batch", _Handler.batch),
    (["PUT"], r"/lfs/(\w+)", _Handler.store),
    (["PUT"], r"/lfs/(\w+)/(\d+)", _Handler.store_part),
    (["POST"], r"/lfs/(\w+)", _Handler.complete),
    (["POST"], "/verify", _Handler.verify),
    (["GET", "HEAD"], r"/lfs/(\w+)", _Handler.large_file),
    (["GET", "HEAD"], f"/datasets/{_REPOSITORY}/resolve/([^/]+)/(.+)", _Handler.resolve),
)
