import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { downloadElectron, installedElectron } from "../../../electron/scripts/electron-binary.js";
import { repository, tempFolder } from "../../support/folders.js";

test("no documented npm command has a bare --, which PowerShell drops", () => {
  const lines = globSync(["README.md", "docs/*.md"], { cwd: repository }).flatMap((file) =>
    readFileSync(join(repository, file), "utf8").split("\n"),
  );
  expect(lines.filter((line) => /\bnpm (run [\w:-]+|start|test) -- /.test(line))).toEqual([]);
});

// With the binary in place, Electron's installer downloads nothing.
test.skipIf(installedElectron()).each(["HTTPS_PROXY", "npm_config_https_proxy"])(
  "Electron's download goes through %s, and outwaits a proxy that scans for two minutes",
  async (variable) => {
    const proxy = createServer().listen(0, "127.0.0.1");
    await once(proxy, "listening");
    const address = `127.0.0.1:${proxy.address().port}`;
    for (const name of Object.keys(process.env))
      if (/proxy|electron/i.test(name)) vi.stubEnv(name, undefined);
    vi.stubEnv(variable, `http://${address}`);
    vi.stubEnv("ELECTRON_MIRROR", `https://${address}/`);
    vi.stubEnv("electron_config_cache", tempFolder());
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => {
      vi.useRealTimers();
      vi.unstubAllEnvs();
      proxy.close();
    });

    const onQuiet = vi.fn();
    const downloading = downloadElectron(onQuiet);
    const [request, socket] = await Promise.race([
      once(proxy, "connect"),
      downloading.then(expect.unreachable),
    ]);
    socket.on("error", () => {});
    expect(request.url).toBe(address);
    vi.advanceTimersByTime(120_000);
    expect(onQuiet).toHaveBeenCalledOnce();
    if (variable === "HTTPS_PROXY") {
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
      expect(await downloading).toMatch(/fetch failed/);
    } else {
      vi.advanceTimersByTime(200_000);
      expect(await downloading).toBe("nothing arrived for 4 minutes");
      socket.destroy();
    }
  },
);
