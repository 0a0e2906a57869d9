"""OpenTelemetry traces. While they are off, no tracer is imported or called."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar, cast

from inventory.settings import SetupError

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

App = TypeVar("App")

_OFF = nullcontext()
_tracer: "Tracer | None" = None


def check_installed() -> None:
    if not find_spec("opentelemetry"):
        raise SetupError("OTEL_EXPORTER_OTLP_ENDPOINT is set, so install the extra `tracing`.")


def traced(app: App) -> App:
    """Turns tracing on, as the standard OTEL_* variables say, with a span for each request."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    global _tracer
    resource = Resource.create({"service.name": "inventory"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("inventory")

    middleware = OpenTelemetryMiddleware(
        app,
        tracer_provider=provider,
        exclude_spans=["receive", "send"],
        # The path holds ids, and a span's name should not.
        default_span_details=lambda scope: (scope.get("method", "HTTP"), {}),
    )
    return cast(App, middleware)


def span(name: str) -> AbstractContextManager[Any]:
    return _tracer.start_as_current_span(name) if _tracer else _OFF


def batch_span(size: int) -> AbstractContextManager[Any]:
    """A batch serves many requests, so it is a trace of its own."""
    return _root(_tracer, size) if _tracer else _OFF


@contextmanager
def _root(tracer: "Tracer", size: int) -> Iterator[None]:
    from opentelemetry.context import Context

    with tracer.start_as_current_span("batch", Context(), attributes={"inventory.size": size}):
        yield
