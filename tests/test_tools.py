"""The tools for assistants, through the official client."""

import os
import socket

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from served import LAMP, OWNER, SERVE, running


def test_an_assistant_that_starts_the_server_and_one_that_calls_it_share_a_conversation():
    async def over_stdio():
        flags = [*SERVE[1:], "--model", "price", "--mcp", "--port", str(taken.getsockname()[1])]
        async with Client(StdioServerParameters(command=SERVE[0], args=flags, env=dict(os.environ))) as tools:
            reads = {tool.name: tool.annotations.read_only_hint for tool in (await tools.list_tools()).tools}
            assert [name for name in reads if not reads[name]] == ["start_conversation", "send_message"]
            for name in reads:
                odd = await tools.call_tool(name, {"model": "price", "brief": LAMP, "minimun": 190})
                assert odd.is_error and "'minimun'" in odd.content[0].text
            bad = await tools.call_tool("start_conversation", {"model": "price", "brief": {"role": "seller"}})
            assert bad.is_error and "listing_price" in bad.content[0].text
            started = await tools.call_tool(
                "start_conversation", {"model": "price", "brief": LAMP, "minimum": 143}
            )
            id = started.structured_content["id"]
            answer = await tools.call_tool("send_message", {"id": id, "text": "would you take 100?"})
            return id, answer.structured_content["turn"]["offer"]

    async def over_http(url):
        async with (
            httpx2.AsyncClient(headers=OWNER, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http)) as tools,
        ):
            await tools.call_tool("send_message", {"id": id, "move": {"act": "accept"}})
            return (await tools.call_tool("get_conversation", {"id": id})).structured_content

    with socket.create_server(("127.0.0.1", 0)) as taken:  # as by an earlier copy
        id, asked = anyio.run(over_stdio)
    with running("--model", "price", "--mcp") as (_, client):
        assert client.post("/mcp", json={}, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert client.post("/mcp", json={}, headers={"Origin": "https://other.example"}).status_code == 403
        transcript = anyio.run(over_http, str(client.base_url.join("/mcp")))
        assert transcript["deal"] == asked == client.get(f"/conversations/{id}").json()["deal"] >= 143
        assert set(transcript) == {"turns", "done", "deal", "status"}
