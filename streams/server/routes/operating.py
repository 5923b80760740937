"""What operators ask for: status, checks and models."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from schemas.results import (
    ModelVersions,
    Status,
    Training,
    Verdict,
)
from schemas.settings import Settings
from streams.server.metrics import MEDIA_TYPE, metrics
from streams.server.routes.bodies import json_lines
from streams.service.local import LocalService


def training_routes(service: LocalService) -> APIRouter:
    routes = APIRouter()

    @routes.post("/train")
    def train() -> Training:
        """Train now, and answer when it is done."""
        return service.train()

    @routes.post("/evaluate")
    def evaluate() -> Training:
        """Train and evaluate, and publish nothing."""
        return service.evaluate()

    @routes.get("/models")
    def models() -> ModelVersions:
        return service.models()

    @routes.post("/models")
    def use_model(use: int) -> ModelVersions:
        """Switch to another version."""
        return service.models(use)

    return routes


def operating_routes(service: LocalService) -> APIRouter:
    routes = APIRouter()

    @routes.get("/status")
    def status() -> Status:
        return service.status()

    @routes.get("/settings")
    def settings() -> Settings:
        return service.settings()

    @routes.post("/snapshot", include_in_schema=False)
    def snapshot() -> str:
        return service.snapshot()

    @routes.get("/metrics")
    def prometheus() -> Response:
        return Response(metrics(service.status()), media_type=MEDIA_TYPE)

    @routes.get("/verify")
    def verify(all: bool = False) -> Verdict:
        """Compare the stored lists with a plain computation."""
        return service.verify(all)

    @routes.get("/rejected")
    def rejected(limit: Annotated[int | None, Query(ge=1)] = None) -> Response:
        """The latest rejected events, as JSON Lines."""
        return json_lines(service.rejected(limit))

    @routes.delete("/rejected")
    def forget_rejected() -> dict[str, int]:
        return {"forgotten": service.forget_rejected()}

    return routes
