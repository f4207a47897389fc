"""The operations as MCP tools."""

import json
from collections.abc import Awaitable
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic_core import to_json

from gyre.service.failures import Failure
from gyre.service.forecasts import Encoded
from gyre.service.operations import OPERATIONS, Service, translated
from gyre_kernels.core.errors import GyreError
from gyre_resources.engine.git import gyre_version
from gyre_resources.service.refusals import Problem

INSTRUCTIONS = """\
Gyre solves steady 2D flows and serves weather forecasts corrected to a station.
To solve, start from get_preset, call submit_solve, then get_job with wait_s, then get_result.
For weather, try get_summary first: a whole forecast is long unless `hours` is given."""


def tool_server(service: Service) -> MCPServer:
    server = MCPServer("gyre", instructions=INSTRUCTIONS, version=gyre_version(), log_level=None)
    for operation in OPERATIONS:
        server.add_tool(
            translated(getattr(service, operation.name), _as_result),
            annotations=ToolAnnotations(read_only_hint=operation.verb == "GET"),
            structured_output=False,
        )
    return server


async def _as_result(pending: Awaitable[Any]) -> CallToolResult:
    try:
        answer = await pending
    except GyreError as error:
        answer = Failure(error=Problem.of(error))
    body = answer.body if isinstance(answer, Encoded) else to_json(answer, inf_nan_mode="null")
    return CallToolResult(
        content=[TextContent(type="text", text=body.decode())],
        structured_content=json.loads(body),
        is_error=isinstance(answer, Failure),
    )
