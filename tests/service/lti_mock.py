"""A small LTI platform on loopback. It is strict about what a tool sends, and forges on request."""

import functools
import html
import io
import itertools
import json
import os
import re
import time
from contextlib import redirect_stderr, redirect_stdout
from http.server import BaseHTTPRequestHandler
from subprocess import CompletedProcess
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from grader.cli import main
from tests.helpers import RIGHT, eventually
from tests.service.running import Listener

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DL = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
TEACHER = [ROLE + "membership#Instructor"]
_numbers = itertools.count()
browser = httpx.Client(trust_env=False, timeout=60, headers={"Accept": "text/html"})


@functools.cache
def key(name):
    return rsa.generate_private_key(65537, 2048)


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def notice(response):
    found = re.search(r'id="notice"[^>]*>(.*?)</p>', response.text, re.DOTALL)
    return html.unescape(re.sub("</?code>", "`", found[1]))


def hand_in(lesson, source=RIGHT):
    return browser.post(lesson, data={"source": source})


class MockPlatform(Listener):
    def __init__(self, tool):
        self.tool, self.client_id, self.kid = tool, f"client-{next(_numbers)}", "first"
        self.requests, self.scores, self.assertions, self.columns = [], [], [], []
        self.tokens, self.answers, self.configuration = {}, {}, {}
        self.registration = self.deployment = None
        platform = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                path = urlsplit(self.path).path
                platform.requests.append((self.command, path))
                status, reply = platform.answers.get(path) or platform.serve(self, path, body)
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Retry-After", "3600" if status == 503 else "0")
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = answer

            def log_message(self, *arguments):
                pass

        super().__init__(Handler)
        self.details = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/auth?site=1",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/jwks",
            "registration_endpoint": f"{self.url}/register",
        }

    def serve(self, request, path, body):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if path == "/jwks":
            public = jwt.algorithms.RSAAlgorithm.to_jwk(key(self.kid).public_key(), as_dict=True)
            return 200, {"keys": [{"kty": "EC"}, public | {"kid": self.kid}]}
        if path == "/token":
            return 200, self._grant(dict(parse_qsl(body.decode())))
        if path == "/configuration" and bearer == "may-register":
            return 200, self.details | self.configuration
        if path == "/register" and bearer == "may-register":
            self.registration = json.loads(body)
            return 201, {"client_id": self.client_id, TOOL: {"deployment_id": self.deployment}}
        if path.endswith("/scores") and self.tokens.get(bearer) == SCOPE + "score":
            assert request.headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
            self.scores.append(json.loads(body) | {"to": request.path})
            return 200, {}
        if path == "/items" and self.tokens.get(bearer, "").startswith(SCOPE + "lineitem"):
            if not body:
                return 200, self.columns
            self.columns.append(json.loads(body) | {"id": f"{self.url}/items/{len(self.columns)}"})
            return 201, self.columns[-1]
        return 401, {}

    def _grant(self, form):
        assert form["grant_type"] == "client_credentials"
        claims = self.read(form["client_assertion"], f"{self.url}/token")
        assert claims["sub"] == self.client_id
        assert claims["jti"] not in [each["jti"] for each in self.assertions]
        self.assertions.append(claims)
        self.tokens[token := f"access-{next(_numbers)}"] = form["scope"]
        return {"access_token": token, "expires_in": 3600}

    def read(self, token, audience):
        """The claims of a message that the tool has signed."""
        keys = jwt.PyJWKSet.from_dict(browser.get(f"{self.tool.url}/lti/jwks").json())
        signer = keys[jwt.get_unverified_header(token)["kid"]]
        needed = {"require": ["iat", "exp"]}
        return jwt.decode(
            token, signer, ["RS256"], needed, audience=audience, issuer=self.client_id
        )

    def command(self, *arguments):
        """Runs `grader lti` on the tool's database, in this process, which spares its imports."""
        env = {name: value for name, value in self.tool.settings.items() if "TOKEN" not in name}
        arguments = ["lti", *arguments, "--data", f"{self.tool.folder}/grader-data", "--lang", "en"]
        out, err = io.StringIO(), io.StringIO()
        with patch.dict(os.environ, env), redirect_stdout(out), redirect_stderr(err):
            status = main(arguments)
        return CompletedProcess(arguments, status, out.getvalue(), err.getvalue())

    def add(self, **changes):
        flags = {"issuer": self.url, "client_id": self.client_id, "deployment_id": "d1"}
        flags |= {"auth_url": f"{self.url}/auth?site=1", "token_url": f"{self.url}/token"}
        flags |= {"jwks_url": f"{self.url}/jwks"} | changes
        return self.command("add", *(f"--{k.replace('_', '-')}={v}" for k, v in flags.items()))

    def login(self, **fields):
        fields = {"iss": self.url, "login_hint": "hint"} | fields
        return browser.post(f"{self.tool.url}/lti/login", data=fields, headers={"Origin": self.url})

    def form(self, changes=(), signer=None, algorithm="RS256", kid=None, **lti):
        """A launch. Keywords are LTI's own claims, `changes` any others, and None removes one."""
        asked, now = query_of(self.login().headers["location"]), int(time.time())
        lti = {
            "version": "1.3.0",
            "message_type": "LtiResourceLinkRequest",
            "deployment_id": "d1",
            "roles": [ROLE + "membership#Learner"],
            "context": {"id": "course", "title": "Python"},
            "resource_link": {"id": "link", "title": "Week 1"},
            "custom": {"exercise": "pick_profile"},
        } | lti
        claims = {"iss": self.url, "aud": self.client_id, "iat": now, "exp": now + 60}
        claims |= {"nonce": asked["nonce"], "sub": "learner"}
        claims[AGS] = {"scope": [SCOPE + "score"], "lineitem": f"{self.url}/items/7?type=a%2Fb"}
        claims |= {LTI + name: value for name, value in lti.items()} | dict(changes)
        claims = {name: value for name, value in claims.items() if value is not None}
        signer = None if algorithm == "none" else signer or key(self.kid)
        token = jwt.encode(claims, signer, algorithm, {"kid": kid or self.kid})
        return {"id_token": token, "state": asked["state"]}

    def post(self, form, tool=None):
        address = f"{(tool or self.tool).url}/lti/launch"
        return browser.post(address, data=form, headers={"Origin": self.url})

    def launch(self, *arguments, **options):
        return self.post(self.form(*arguments, **options))

    def open(self, *arguments, **options):
        """The address to which a launch leads."""
        response = self.launch(*arguments, **options)
        assert response.status_code == 303, notice(response)
        return response.headers["location"]

    def scores_of(self, user, count=1):
        def arrived():
            found = [each for each in self.scores if each["userId"] == user]
            return len(found) >= count and found

        return eventually(arrived)
