"""The tools for assistants, through the official client."""

import os

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from served import LAMP, OWNER, SERVE, running


def test_an_assistant_that_starts_the_server_and_one_that_calls_it_share_a_conversation():
    async def over_stdio():
        flags = [*SERVE[1:], "--model", "price", "--mcp"]
        async with Client(StdioServerParameters(command=SERVE[0], args=flags, env=dict(os.environ))) as tools:
            assert "approve" not in str([tool.name for tool in (await tools.list_tools()).tools])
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

    id, asked = anyio.run(over_stdio)
    with running("--model", "price", "--mcp") as (_, client):
        assert client.post("/mcp", json={}, headers={"Authorization": "Bearer wrong"}).status_code == 401
        transcript = anyio.run(over_http, str(client.base_url.join("/mcp")))
        assert transcript["deal"] == asked == client.get(f"/conversations/{id}").json()["deal"] >= 143
        assert set(transcript) == {"turns", "done", "deal", "status"}
