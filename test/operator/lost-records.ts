import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { secretNameOf } from "../../src/operator/store/packing.ts";
import { eventually } from "../support/cli.ts";
import { linesOf, TOFU, prefix as tofu, traced } from "../workspace/setup.ts";
import { announcements, LONG_LEASE, WORKSPACES } from "./deletions.ts";
import { object, type SetupOf, table } from "./setup.ts";

/** What an administrator can do to the Secret of one record. */
function recordOf({ cluster, namespace }, name: string, kind = "dynamodb.Table") {
  const path = `/api/v1/namespaces/evenkeel-system/secrets/${secretNameOf(`${kind}/${namespace}/${name}`)}`;
  return {
    read: async () => (await cluster.request("GET", path)).body,
    remove: async () => expect((await cluster.request("DELETE", path)).status).toBe(200),
    restore: async ({ metadata: { resourceVersion, uid, ...metadata }, ...rest }) =>
      expect((await cluster.request("PUT", path, { ...rest, metadata })).status).toBe(200),
  };
}

export function describeLostRecords(setupOf: SetupOf) {
  describe("records are lost", () => {
    it("it writes them again, from memory or from the objects, before a deletion too", async (test) => {
      const setup = await setupOf(test);
      const first = setup.start(LONG_LEASE);
      const locked = table("locked");
      await setup.apply(
        table("running"),
        table("stopped"),
        table("kept", {}, { spec: { deletionPolicy: "Orphan" } }),
        locked,
      );
      await Promise.all(["running", "stopped", "kept", "locked"].map((name) => setup.settled(name)));
      const running = recordOf(setup, "running");
      const older = await running.read();
      await setup.apply(table("running", { tags: { newer: "yes" } }));
      await setup.settled("running");
      const { data } = await running.read();
      for (const [at, loseRecord] of [() => running.restore(older), running.remove].entries()) {
        await loseRecord();
        await first.logs("record-rewritten", at + 1);
        expect((await running.read()).data).toEqual(data);
      }
      await setup.remove("running");
      await setup.gone("running");

      await first.stop();
      await setup.patch("locked", { spec: { forProvider: { hashKey: "typo" } } });
      for (const name of ["stopped", "kept", "locked"])
        await Promise.all([recordOf(setup, name).remove(), setup.remove(name)]);
      setup.start(LONG_LEASE);
      await Promise.all([setup.gone("stopped"), setup.gone("kept"), setup.says("locked", "Its record is missing")]);
      expect(setup.tableNames()).toEqual(["kept", "locked"]);
      await setup.patch("locked", { metadata: { annotations: { "evenkeel.dev/identity": null } } });
      await setup.gone("locked");
      await eventually(async () =>
        expect((await announcements(setup)).sort()).toEqual([
          expect.stringMatching(/^locked: its record is missing/),
          expect.stringMatching(/^table kept: it stays in AWS/),
        ]),
      );
    });

    it.skipIf(!tofu)(
      "a Workspace whose record is an older copy is blocked, and names what may be untracked",
      async (test) => {
        const setup = await setupOf(test);
        const trace = join(setup.folder, "trace");
        setup.environment.TRACE = trace;
        const applied = async (...names: string[]) => {
          await setup.apply(
            object("tf", "Workspace", "app", {
              source: "Inline",
              module: names.map((name) => traced(name)).join("\n"),
            }),
          );
          await setup.settled("app", WORKSPACES);
          return record.read();
        };
        const [record, flags] = [
          recordOf(setup, "app", "tf.Workspace"),
          [...LONG_LEASE, "--workspaces", "--tofu-binary", TOFU],
        ];
        const first = setup.start(flags);
        const [older, latest] = [await applied("a"), await applied("a", "b")];
        await first.stop();
        await record.restore(older);
        setup.start(flags);
        expect(await setup.says("app", "older copy", WORKSPACES)).toMatch(/untracked: terraform_data\.b\. Restore/);
        await record.restore(latest);
        await setup.settled("app", WORKSPACES);
        expect(linesOf(trace)).toEqual(["+a", "+b"]);
      },
    );
  });
}
