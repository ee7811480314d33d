import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { unusedPort } from "../support/ports.ts";
import { findPrograms } from "../support/programs.ts";
import { conditionOf, type SetupOf, table } from "./setup.ts";

/** Argo CD's interpreter implements Lua 5.1. */
const lua = await findPrograms("lua", ["lua=5.1.5"]);
const ARGOCD = new URL("../../charts/evenkeel/argocd-cm.yaml", import.meta.url);

/** The rules of kstatus for a custom resource, in their order: `status.Compute` in kubernetes-sigs/cli-utils. */
function kstatusOf(found): string {
  const { metadata, status = {} } = found;
  if (metadata.deletionTimestamp) return "Terminating";
  if ((status.observedGeneration ?? metadata.generation) !== metadata.generation) return "InProgress";
  for (const { type, status: value } of status.conditions ?? []) {
    if (type === "Reconciling" && value === "True") return "InProgress";
    if (type === "Stalled" && value === "True") return "Failed";
  }
  return (conditionOf(found, "Ready")?.status ?? "True") === "True" ? "Current" : "InProgress";
}

function asLua(value: unknown): string {
  if (typeof value === "string") return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join("")}"`;
  if (typeof value !== "object" || value === null) return String(value ?? "nil");
  const key = (name: string) => (Array.isArray(value) ? Number(name) + 1 : asLua(name));
  return `{${Object.entries(value).map(([name, member]) => `[${key(name)}]=${asLua(member)}`)}}`;
}

/** Runs the shipped check as Argo CD does: with the object in `obj`, and without the string library. */
function argoHealthOf(found: object): { status: string; message: string } {
  const { data } = load(readFileSync(ARGOCD, "utf8"));
  const script = load(data["resource.customizations"])["*.evenkeel.dev/*"]["health.lua"];
  const input = `local check = assert(loadstring(${asLua(script)}))
    getmetatable("").__index = nil
    local health = setfenv(check, { obj = ${asLua(found)}, ipairs = ipairs, pairs = pairs, table = table })()
    io.write(health.status, "\\n", health.message or "")`;
  const [status = "", message = ""] = execFileSync(join(lua ?? "", "bin", "lua"), ["-"], { input })
    .toString()
    .split("\n");
  return { status, message };
}

const verdictsOn = (found: object) => [kstatusOf(found), argoHealthOf(found).status];
const [HEALTHY, PROGRESSING, FAILED] = [
  ["Current", "Healthy"],
  ["InProgress", "Progressing"],
  ["Failed", "Degraded"],
];
const REKEYED = { hashKey: "key", attribute: [{ name: "key", type: "S" }] };

export function describeGitOps(setupOf: SetupOf) {
  describe.skipIf(!lua).concurrent("is healthy to Flux and Argo CD", () => {
    it("only once it is as declared, and has failed while it needs a person", async (test) => {
      const setup = await setupOf(test);
      const saying = (text: string) => setup.says("orders", text).then(() => setup.get("orders"));
      const pause = (paused: string | null) =>
        setup.patch("orders", { metadata: { annotations: { "crossplane.io/paused": paused } } });
      const edit = (forProvider: object, spec = {}) => setup.patch("orders", { spec: { ...spec, forProvider } });
      const answered = (reason: string) =>
        setup.until(
          "orders",
          (found) =>
            found.status.observedGeneration === found.metadata.generation &&
            conditionOf(found, "Synced")?.reason === reason,
        );

      // Helm 4 waits by kstatus itself.
      const chart = join(setup.folder, "chart");
      mkdirSync(join(chart, "templates"), { recursive: true });
      writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: shop\nversion: 1.0.0");
      const helmWaits = (timeout: string, fields = {}) => {
        writeFileSync(join(chart, "templates", "table.yaml"), JSON.stringify(table("orders", fields)));
        const flags = ["--install", "--force-conflicts", "--wait=watcher", `--timeout=${timeout}`];
        return setup.cluster.helm(["upgrade", "shop", chart, "-n", setup.namespace, ...flags]);
      };

      await expect(helmWaits("3s")).rejects.toThrow(/not ready.*orders|deadline exceeded/s);
      expect(verdictsOn(await setup.get("orders"))).toEqual(PROGRESSING);
      // The API server is reached directly, or nothing would be reconciled.
      const proxy = `http://127.0.0.1:${await unusedPort()}`;
      Object.assign(setup.environment, { HTTPS_PROXY: proxy, https_proxy: proxy });
      setup.start();
      await helmWaits("90s");
      expect([verdictsOn(await setup.get("orders")), setup.tableNames()]).toEqual([HEALTHY, ["orders"]]);

      await pause("true");
      expect(verdictsOn(await answered("ReconcilePaused"))).toEqual(["Current", "Suspended"]);
      await edit({ readCapacity: 2 });
      expect(verdictsOn(await answered("ReconcilePaused"))).toEqual(["InProgress", "Suspended"]);

      const effect = { error: { code: "InternalServerError", message: "Try again.", status: 500 } };
      const removeFault = setup.sandbox.addFault({
        match: { action: "UpdateTable" },
        effect,
        times: Number.POSITIVE_INFINITY,
      });
      await pause(null);
      const retrying = await answered("ReconcileError");
      expect([verdictsOn(retrying), conditionOf(retrying, "Ready").status]).toEqual([PROGRESSING, "True"]);
      removeFault();
      expect(verdictsOn(await setup.settled("orders"))).toEqual(HEALTHY);

      await edit(REKEYED);
      const blocked = await saying("To approve");
      expect([verdictsOn(blocked), conditionOf(blocked, "Ready").status]).toEqual([FAILED, "True"]);
      expect(argoHealthOf(blocked).message).toContain("kubectl annotate");
      await expect(helmWaits("3s", REKEYED)).rejects.toThrow(/Failed|deadline exceeded/);

      await edit(table("orders").spec.forProvider, { managementPolicies: ["Observe"] });
      expect(verdictsOn(await saying("forbids updating"))).toEqual(FAILED);
      await edit({ hashKey: "undeclared" }, { managementPolicies: null });
      expect(verdictsOn(await answered("ReconcileError"))).toEqual(FAILED);

      expect(verdictsOn((await edit({ hashKey: "id" })).body)).toEqual(PROGRESSING);
      const { status } = await setup.settled("orders");
      expect(status.conditions.map(({ type }) => type)).toEqual(["Ready", "Synced"]);
    });

    it("as a ProviderConfig, which has no status", () => {
      for (const kind of ["ProviderConfig", "ClusterProviderConfig"])
        expect(verdictsOn({ kind, metadata: { generation: 1 } })).toEqual(HEALTHY);
      expect(argoHealthOf({ kind: "Table", metadata: { generation: 1 } }).status).toBe("Progressing");
    });
  });
}
