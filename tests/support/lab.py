"""A lab server on a free loopback port, and clients for its users."""

import json
import subprocess
from contextlib import asynccontextmanager, contextmanager

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from support.clients import COMMAND

from toolrosella.api import add_user


class Lab:
    def __init__(self, workspace):
        self.workspace, self.tokens, self.url, self.verify = workspace, {}, "", True
        self.file, self.log = (workspace.data.with_name(name) for name in ("users.toml", "access.log"))

    def add(self, name, **terms):
        self.tokens[name] = add_user(self.file, name, **terms) or self.tokens[name]

    @contextmanager
    def serving(self, *words):
        command = [*COMMAND, "serve", *words, "--http", "0", "--users", self.file, "--access-log", self.log]
        with subprocess.Popen(list(map(str, command)), env=self.workspace.env, stderr=subprocess.PIPE) as self.server:
            try:
                line = self.server.stderr.readline().decode()
                assert "://127.0.0.1:" in line, line + self.server.stderr.read().decode()
                self.url = line.split()[-1].removesuffix("/mcp")
                yield self
            finally:
                self.server.terminate()
                self.said = self.server.stderr.read().decode()

    def http(self, name):
        headers = {"Authorization": f"Bearer {self.tokens.get(name, name)}"}
        return httpx2.AsyncClient(base_url=self.url, headers=headers, trust_env=False, timeout=120, verify=self.verify)

    @asynccontextmanager
    async def client(self, name, **options):
        async with (
            self.http(name) as http,
            mcp.Client(streamable_http_client(f"{self.url}/mcp", http_client=http), **options) as client,
        ):
            yield client

    def requests(self):
        return list(map(json.loads, self.log.read_text().splitlines()))
