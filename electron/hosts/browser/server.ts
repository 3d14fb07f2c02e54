import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Api } from "../../services/api.ts";
import { readRendererFile } from "../../services/window/renderer-files.ts";

export type BrowserHost = { url: string; close(): Promise<void> };

const LOOPBACK = "127.0.0.1";
const MOST_BODY_BYTES = 4 * 2 ** 20;

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json", "x-content-type-options": "nosniff" });
  response.end(JSON.stringify(body));
}

function refuse(response: ServerResponse, status: number, message: string): void {
  const remedy = "Open the whole address that `warren serve` printed, with its token.";
  sendJson(response, status, { ok: false, problem: { code: "refused", message, remedy } });
}

/** A foreign Host is DNS rebinding, and a foreign Origin is another site's script. */
function isOwnRequest({ headers, socket }: IncomingMessage): boolean {
  const own = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`));
  return (
    own.some((url) => url.host === headers.host) &&
    (headers.origin === undefined || own.some((url) => url.origin === headers.origin))
  );
}

function hasToken(request: IncomingMessage, url: URL, token: string): boolean {
  const given = Buffer.from(
    request.headers.authorization?.replace(/^Bearer /, "") ?? url.searchParams.get("token") ?? "",
  );
  return given.length === token.length && timingSafeEqual(given, Buffer.from(token));
}

async function serveCall(api: Api, method: string, request: IncomingMessage, response: ServerResponse) {
  // Node holds a body to its declared length, so this bounds what is read.
  const length = request.headers["content-length"];
  if (length === undefined) return refuse(response, 411, "The request does not state its length.");
  if (Number(length) > MOST_BODY_BYTES) return refuse(response, 413, "The request is larger than 4 MiB.");
  const input = await json(request).catch(() => undefined);
  if (input === undefined) return refuse(response, 400, "The request is not JSON.");
  sendJson(response, 200, await api.dispatch(method, input));
}

function serveEvents(api: Api, response: ServerResponse): void {
  response.writeHead(200, { "content-type": "text/event-stream" }).write("retry: 1000\n\n");
  const stop = api.subscribe((event) => response.write(`data: ${JSON.stringify(event)}\n\n`));
  response.on("close", stop);
}

/** Serves the window and the Api to a browser on this machine. Port 0 picks a free port. */
export async function startBrowserHost(options: {
  openApi(): Api;
  port: number;
  rendererFolder: string;
}): Promise<BrowserHost> {
  const { openApi, port, rendererFolder } = options;
  const token = randomBytes(24).toString("hex");

  async function serve(api: Api, request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader("cache-control", "no-store");
    response.setHeader("cross-origin-resource-policy", "same-origin");
    if (!isOwnRequest(request))
      return refuse(response, 403, "Warren answers only its own pages on this machine.");
    const url = URL.parse(request.url ?? "", `http://${LOOPBACK}`);
    if (!url) return refuse(response, 400, "That is not an address.");
    const path = url.pathname;
    // Scripts and styles are the same for everyone, and the tags that load them cannot send a token.
    if (!path.startsWith("/assets/") && !hasToken(request, url, token)) {
      return refuse(response, 401, "The token is missing, or is that of an earlier `warren serve`.");
    }
    if (request.method === "POST" && path.startsWith("/api/")) {
      return serveCall(api, path.slice("/api/".length), request, response);
    }
    if (request.method !== "GET") return refuse(response, 405, `${request.method} is not allowed here.`);
    if (path === "/events") return serveEvents(api, response);
    const file = await readRendererFile(rendererFolder, path);
    if (!file) return refuse(response, 404, "There is no such page.");
    response.writeHead(200, file.headers).end(file.body);
  }

  const server = createServer();
  await once(server.listen(port, LOOPBACK), "listening").catch((error: Error) => {
    throw new ProblemError({
      code: "port_unavailable",
      message:
        (error as NodeJS.ErrnoException).code === "EADDRINUSE"
          ? `Port ${port} is already in use.`
          : `Port ${port} cannot be used: ${error.message}`,
      remedy: "Name another with --port, or use --port 0 to pick a free one.",
    });
  });

  const api = openApi();
  server.on("request", (request, response) => serve(api, request, response).catch(() => response.destroy()));

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all([once(server, "close"), api.close()]);
    },
  };
}
