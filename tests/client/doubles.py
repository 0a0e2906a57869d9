"""A blocking face for the async client, and a network that fails when told to."""

import inspect

import httpx


class Awaited:
    def __init__(self, client, portal):
        self._client, self._portal = client, portal

    def __getattr__(self, name):
        def call(*args, **kwargs):
            result = getattr(self._client, name)(*args, **kwargs)
            if inspect.iscoroutine(result):
                return self._portal.call(lambda: result)
            if inspect.isasyncgen(result):
                return self._iterate(result)
            return self._portal.wrap_async_context_manager(result)

        return call

    def _iterate(self, items):
        async def step():
            return await anext(items, None)

        while (item := self._portal.call(step)) is not None:
            yield item


class Network(httpx.MockTransport):
    """Passes requests on to the service, once it has acted out each of `faults`.

    A fault is a response or an error to give instead, or `LOSE_ANSWER`. While `cut` is set,
    nothing connects.
    """

    LOSE_ANSWER = object()

    def __init__(self, *faults):
        super().__init__(self._handle)
        self.faults, self.requests, self.cut = list(faults), [], False

    def _handle(self, request):
        self.requests.append(request)
        if self.cut:
            raise httpx.ConnectError("cut")
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, BaseException):
            raise fault
        if isinstance(fault, httpx.Response):
            return fault
        with httpx.HTTPTransport(verify=False) as real:
            response = real.handle_request(request)
            content = response.read()
        if fault is self.LOSE_ANSWER:
            raise httpx.ReadError("lost")
        return httpx.Response(response.status_code, headers=response.headers, content=content)
