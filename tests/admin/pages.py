"""Reads pages and sends their forms, as a browser without JavaScript does."""

from html.parser import HTMLParser
from urllib.parse import urlsplit

import httpx

from inventory.ledger.access import keys


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.response, self.status, self.url = response, response.status_code, response.url
        self.tags, self.forms, self.rows, self._texts, self._cell = [], {}, [], [], None
        self.feed(response.text)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        self.tags.append((tag, attributes))
        name, value = attributes.get("name"), attributes.get("value", "on")
        if tag == "form":
            self._fields = {}
            self.forms.setdefault(attributes["action"], self._fields)
        elif tag == "input" and attributes.get("type") == "checkbox":
            self._fields.setdefault(name, []).extend([value] * ("checked" in attributes))
        elif tag == "input":
            self._fields[name] = attributes.get("value", "")
        elif tag == "select":
            self._select = name
        elif tag == "option" and ("selected" in attributes or self._select not in self._fields):
            self._fields[self._select] = value
        elif tag == "tr":
            self.rows.append([])
        elif tag == "td":
            self._cell = len(self._texts)

    def handle_endtag(self, tag):
        if tag == "td":
            self.rows[-1].append(" ".join(" ".join(self._texts[self._cell :]).split()))

    def handle_data(self, data):
        self._texts.append(data)

    def form(self, path):
        """The action and the fields of the form that goes to this path, if there is one."""
        found = (each for each in self.forms.items() if urlsplit(each[0]).path == f"/admin{path}")
        return next(found, None)

    def link(self, **wanted):
        links = (given for tag, given in self.tags if tag == "a")
        return next((each["href"] for each in links if wanted.items() <= each.items()), None)

    def column(self, number):
        return [row[number] for row in self.rows if row[number:]]


class Visitor:
    def __init__(self, app, base_url="http://inventory"):
        transport = httpx.ASGITransport(app)
        self.http = httpx.AsyncClient(transport=transport, base_url=base_url, follow_redirects=True)

    async def sign_in(self, shop, role="admin"):
        self.key = await keys.create(shop.service.ledger, shop.id, role)
        page = await self.send(await self.open("/sign-in"), "/sign-in", key=self.key)
        assert (page.status, page.url.path) == (200, "/admin"), page.text
        return self

    async def open(self, path, **query):
        return await self.follow(str(httpx.URL(f"/admin{path}", params=query)))

    async def follow(self, href):
        return Page(await self.http.get(href))

    async def send(self, page, path, headers=None, **typed):
        action, fields = page.form(path)
        return Page(await self.http.post(action, data=fields | typed, headers=headers))
