"""The HTTP and MCP service."""
