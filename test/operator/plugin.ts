import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { flagServer } from "../../examples/custom-kind/server.mjs";
import { eventually, example } from "../support/cli.ts";
import { PROGRAM, type SetupOf } from "./setup.ts";

const PLUGIN = ["--plugin", example("custom-kind/plugin.ts")];
const printed = async (...args: string[]) =>
  (await promisify(execFile)(process.execPath, [PROGRAM, ...args], { maxBuffer: 2 ** 26 })).stdout;

/** What the chart needs for the plugin's kind. */
export const PLUGIN_VALUES = ["extraGroups.flags\\.example\\.com.managed={flags}"];

export function describePlugin(setupOf: SetupOf) {
  it("asks for the definition of a plugin's kind, then makes and deletes what a program declares", async (test) => {
    const [setup, flags] = [await setupOf(test), new Map()];
    const server = flagServer(flags).listen(0, "127.0.0.1");
    await once(server, "listening");
    test.onTestFinished(() => server.close().closeAllConnections());
    setup.environment.FLAGS_URL = `http://127.0.0.1:${server.address().port}`;

    const early = setup.start(PLUGIN);
    expect([await early.ended, early.log]).toEqual([1, expect.stringContaining("evenkeel crds --plugin PATH")]);

    await setup.cluster.kubectl(["apply", "--server-side", "-f", "-"], await printed("crds", ...PLUGIN));
    await setup.cluster.kubectl(["wait", "--for=condition=Established", "--timeout=90s", "crd", "--all"]);
    setup.start(PLUGIN);
    await setup.apply(JSON.parse(await printed("synth", "--json", "-f", example("custom-kind/infra.ts"), ...PLUGIN)));
    await eventually(() =>
      expect([...flags.values()].map(({ note }) => note)).toEqual([
        undefined,
        "Only with https://flags.example.com/new-checkout",
      ]),
    );
    await setup.kubectl("delete flags --all");
    expect(flags.size).toBe(0);
  });
}
