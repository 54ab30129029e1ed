"""What learners and teachers do on the pages, over plain HTTP."""

import html
import re

from tests.helpers import eventually
from tests.server.running import http_client

anyone = http_client()  # it has no token
browser = http_client(headers={"Accept": "text/html"})


def send(link, source, **fields):
    return anyone.post(link, data={"source": source, **fields})


def text_of(response):
    """The page's words, with one space between them."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def lines_of(response):
    """The page's text with its own spacing, for code and output."""
    return html.unescape(re.sub("<[^>]*>", "", response.text))


def markup_at(link):
    return re.sub(r"\s+", " ", anyone.get(link).text)


def attempts(server, learner, **query):
    """The oldest first, once none is queued."""

    def look():
        found = server.http.get(f"/v1/learners/{learner}/attempts", params=query).json()["attempts"]
        return all(each["state"] != "queued" for each in found) and found[::-1]

    return eventually(look)


class Page:
    """The page at an address, or the answer to a form that is sent there."""

    def __init__(self, url, form=None):
        method = "GET" if form is None else "POST"
        self.response = browser.request(method, url, data=form, follow_redirects=True)
        self.url, self.text = str(self.response.url), text_of(self.response)

    def links(self, part):
        found = map(html.unescape, re.findall('href="([^"]*)"', self.response.text))
        return [str(self.response.url.join(e)) for e in found if part in e.partition("?")[0]]

    def follow(self, part, index=0):
        return Page(self.links(part)[index])

    def again(self, query=""):
        return Page(self.url + query)

    def post(self, **fields):
        return Page(self.url, fields)


class Group:
    """A class of learners."""

    def __init__(self, server, name):
        self.server, self.name = server, name

    def link(self, learner, **rules):
        return self.server.link(learner, **{"class": self.name}, **rules)

    def send(self, learner, source, **rules):
        assert Page(self.link(learner, **rules), {"source": source}).response.status_code == 200
        listed = self.server.http.get(
            f"/v1/learners/{learner}/attempts", params={"class": self.name}
        )
        return self.server.finished(listed.json()["attempts"][0]["id"])

    def staff(self, **options):
        made = self.server.http.post("/v1/staff/links", json={"class": self.name, **options})
        return Page(made.json()["url"])
