"""The page script and the console, which are plain files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from streams.server.guard import caller_of

WEB = Path(__file__).parents[2] / "web"

_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
# Any origin may read the script, which is how it tells a refused origin from a server that is down.
_SCRIPT_HEADERS = {"Cache-Control": "public, max-age=3600", "Access-Control-Allow-Origin": "*"}
_CONSOLE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def page_routes() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    script = (WEB / "seealso.js").read_bytes()
    files = {file.name: file.read_bytes() for file in (WEB / "console").iterdir() if file.suffix in _TYPES}

    @routes.get("/seealso.js")
    async def page_script() -> Response:
        return Response(script, media_type=_TYPES[".js"], headers=_SCRIPT_HEADERS)

    @routes.get("/console")
    async def console(request: Request) -> Response:
        """A browser cannot send the token for a page, so the 401 has a form that asks for it."""
        status, headers = (200, {}) if caller_of(request.scope) else (401, {"WWW-Authenticate": "Bearer"})
        return Response(files["index.html"], status, _CONSOLE_HEADERS | headers, _TYPES[".html"])

    @routes.get("/console/")
    async def console_with_a_slash() -> Response:
        return RedirectResponse("../console")

    @routes.get("/console/{name}")
    async def console_file(name: str) -> Response:
        if name not in files or name == "index.html":
            raise HTTPException(404)
        return Response(files[name], 200, _CONSOLE_HEADERS, _TYPES[Path(name).suffix])

    return routes
