"""Every failure is answered as `{"error": "the cause"}`."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from schemas.errors import SeealsoError, UsageError, describe

ANSWERED = (SeealsoError, RequestValidationError, HTTPException)


class UnauthorizedError(HTTPException):
    def __init__(self, cause: str = "") -> None:
        message = "this needs the header 'Authorization: Bearer <token>', with the server's token or a key"
        super().__init__(401, f"{cause}; {message}" if cause else message, {"WWW-Authenticate": "Bearer"})


def error_reply(error: Exception) -> Response:
    headers = {"Cache-Control": "no-store"}  # or a cache could keep the 404 of an item that is on its way
    match error:
        case SeealsoError():
            return JSONResponse({"error": str(error)}, error.http_status, headers)
        case RequestValidationError():
            findings = [{**finding, "loc": finding["loc"][1:]} for finding in error.errors()]
            return JSONResponse({"error": describe(findings)}, UsageError.http_status, headers)
        case HTTPException():
            return JSONResponse(
                {"error": error.detail}, error.status_code, {**headers, **(error.headers or {})}
            )
    raise error
