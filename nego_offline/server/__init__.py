"""The server: conversations in a database, behind routes, pages and tools."""
