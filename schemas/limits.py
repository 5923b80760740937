"""How large input may be. The manual states the same figures."""

MIB = 1024 * 1024

EVENT_BYTES = 8 * MIB
REQUEST_BYTES = 64 * MIB
REQUEST_EVENTS = 100_000
WEBHOOK_BYTES = 16 * MIB
BEACON_BYTES = 65_536
DOCUMENT_CHARS = 256 * MIB  # a JSON array is held in memory whole; JSON Lines files have no limit
PROFILE_BYTES = 256 * 1024  # it is kept in one record with the reader
PAGE_BYTES = 32 * MIB  # of a built site
TABLE_BYTES = 128 * MIB  # of a zip or workbook, unpacked

ID_BYTES = 1024
TEXT_CHARS = 2_000_000
LINE_CHARS = 10_000  # title, summary, url and image
EXTRA_BYTES = 2_048
NAME_CHARS = 1_000  # one label, category, collection, context, type or MIME type
NAMES = 2_000
LINKS, LINK_CHARS = 1_000, 2_000  # further links and longer ones are left out, and the item is taken
PINS = 100
MARKUP_DEPTH = 1_000
VECTOR_LENGTH = 8_192
VECTOR_CHUNKS = 1_024

DRAFT_BYTES = MIB
PAGE_QUERY_BYTES = 65_536
SEARCH_CHARS = 500
LISTS_ON_A_PAGE, ENTRIES_ON_A_PAGE = 12, 100  # the second is for each list
EXPORTED_READERS = 1_000_000
PAGE_SIZE = 1_000
PAGE_OFFSET = 100_000
REPORT_ROWS = 100_000
