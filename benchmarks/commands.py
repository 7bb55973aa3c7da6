"""The proxy and the CLI, against an empty server on the same MCP SDK."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time

import mcp

from benchmarks.measuring import Row, medians, ms
from errandry.tools import toolbox
from tests.support.processes import ERRANDRY, served

EMPTY_SERVER = """
from mcp.server import MCPServer
server = MCPServer("empty")
server.tool(name="get_balance")(lambda: "0")
server.run()
"""
HUMAN_PAGES_KB = 36.9


def first_result_ms(command, arguments, environment):
    async def spawn_and_call():
        started = time.perf_counter()
        async with mcp.Client(mcp.StdioServerParameters(command=command, args=arguments, env=environment)) as client:
            await client.list_tools()
            assert not (await client.call_tool("get_balance", {})).is_error
            return (time.perf_counter() - started) * 1000

    return asyncio.run(spawn_and_call())


def rows(_options):
    with tempfile.TemporaryDirectory() as scratch, served(scratch) as world:
        environment = {"ERRANDRY_API_URL": world.url, "ERRANDRY_API_KEY": world.agent().token}
        measures = {
            "empty": lambda: first_result_ms(sys.executable, ["-c", EMPTY_SERVER], {}),
            "proxy": lambda: first_result_ms(ERRANDRY, ["mcp", "serve"], environment),
            "help": lambda: ms(lambda: subprocess.run([ERRANDRY, "--help"], capture_output=True, check=True)),
        }
        taken = medians(measures, 31)
    yield Row("Proxy, spawn to first tool result, against an empty server", taken["proxy"], taken["empty"])
    yield Row("`errandry --help`, against that server", taken["help"], taken["empty"])
    tools = [
        [tool.name, tool.description, tool.input_schema]
        for tool in toolbox.listed("agent", None, toolbox.NO_MESH, hosted=False)
    ]
    listed = json.dumps(tools, separators=(",", ":"))
    yield Row("An agent's tool list, against Human Pages'", len(listed) / 1000, HUMAN_PAGES_KB, "KB")
