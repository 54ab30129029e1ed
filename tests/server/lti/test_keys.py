"""A platform's keys, without a server."""

import asyncio

import jwt

from grader.server.lti.handshake import PlatformKeys
from grader.server.lti.outgoing import LtiError
from tests.server.lti.mock_platform import MockPlatform, key


def test_forgeries_that_wait_together_share_one_fetch():
    async def verify_all(keys):
        forged = (jwt.encode({}, key("forger"), "RS256", {"kid": kid}) for kid in "abcdefghijkl")
        return await asyncio.gather(*map(keys.verify, forged), return_exceptions=True)

    with MockPlatform(tool=None) as platform:
        outcomes = asyncio.run(verify_all(PlatformKeys(f"{platform.url}/jwks")))
    assert [type(each) for each in outcomes] == [LtiError] * 12
    assert platform.requests == [("GET", "/jwks")]
