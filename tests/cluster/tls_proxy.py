"""`python tls_proxy.py PORT SERVERS_PORT`, in a folder of certificates. gRPC needs `h2` to be negotiated."""

import asyncio
import ssl
import sys


async def pass_on(source, sink):
    try:
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
    finally:
        sink.close()


async def connect(from_client, to_client):
    from_server, to_server = await asyncio.open_connection("127.0.0.1", int(sys.argv[2]))
    await asyncio.gather(
        pass_on(from_client, to_server), pass_on(from_server, to_client), return_exceptions=True
    )


async def main():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="ca.pem")
    context.load_cert_chain("server.pem", "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    await (await asyncio.start_server(connect, "127.0.0.1", int(sys.argv[1]), ssl=context)).serve_forever()


asyncio.run(main())
