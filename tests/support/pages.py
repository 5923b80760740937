"""Pages as a generator builds them."""

STORM = (
    "The storm keeps the island ferry in its harbour, and no crossing is planned before the wind has dropped."
)
SONGS = "The school choir sang at the county festival, and came home with the first prize for young voices."
SLOT = "<aside data-seealso hidden><h2>Read on</h2></aside>"


def document(body, head="", title="Gazette", language="en"):
    return (
        f'<!doctype html><html lang="{language}"><head><title>{title}</title>{head}</head>'
        f'<body><nav><a href="/">Menuword</a></nav>{body}<footer>Footerword</footer></body></html>'
    )


def article(title, text=STORM, head="", slot=SLOT, language="en"):
    body = f"<main><article><h1>{title}</h1><p>{text}</p></article>{slot}</main>"
    return document(body, head, f"{title} | Gazette", language)


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'
