"""All that a caller with no key may learn of an item."""

PUBLIC_FIELDS = {
    "id",
    "score",
    "title",
    "url",
    "image",
    "type",
    "language",
    "date",
    "summary",
    "authors",
    "categories",
    "extra",
}
