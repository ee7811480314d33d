import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { Engine } from "../../src/engine/engine.ts";
import type { ConfigSources } from "../../src/manifests/config-sources.ts";
import { writing } from "../../src/stack/session.ts";
import { keepWatching, type WatchLog } from "../../src/stack/watch/watching.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";

it("keeps a watch's newest Secrets when a change of credentials takes effect late", async () => {
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  const [file, credentials] = [join(folder, "table.json"), join(folder, "credentials")];
  const write = (team: string) => writeFileSync(file, JSON.stringify(table({ ...ON_DEMAND, tags: { team } })));
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", credentials);
  // With no resource in the engine, no call is made.
  vi.spyOn(Engine.prototype, "upsert").mockImplementation(() => undefined);
  const renew = vi.spyOn(Engine.prototype, "renewCredentials").mockImplementation(() => undefined);
  onTestFinished(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const [stop, loaded, supply] = [new AbortController(), vi.fn(), vi.fn<(sources: ConfigSources) => void>()];
  const log = new Proxy({} as WatchLog, { get: (_, name) => (name === "loaded" ? loaded : () => undefined) });
  const loads = (times: number) => vi.waitFor(() => expect(loaded).toHaveBeenCalledTimes(times), 60_000);

  write("a");
  const options = { file: [file], state: join(folder, "state.db"), endpointUrl: "http://127.0.0.1" };
  const watching = writing(options, undefined, stop, (session) => keepWatching({ ...session, supply }, log));
  try {
    await Promise.race([loads(1), watching]);
    writeFileSync(credentials, "");
    await loads(2);
    write("longer");
    await loads(3);
    const newest = supply.mock.lastCall?.[0];
    renew.mock.calls[0][1]();
    expect(supply.mock.lastCall?.[0]).toBe(newest);
  } finally {
    stop.abort();
    await watching;
  }
});
