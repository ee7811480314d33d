import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { secretNameOf } from "../../src/operator/store/packing.ts";
import { eventually } from "../support/cli.ts";
import { linesOf, TOFU, prefix as tofu, traced } from "../workspace/setup.ts";
import { type BedOf, object, table } from "./bed.ts";
import { announcements, LONG_LEASE, WORKSPACES } from "./deletions.ts";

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

export function describeLostRecords(bedOf: BedOf) {
  describe("records are lost", () => {
    it("it writes them again, from memory or from the objects, before a deletion too", async (test) => {
      const bed = await bedOf(test);
      const first = bed.start(LONG_LEASE);
      const locked = table("locked");
      await bed.apply(
        table("running"),
        table("stopped"),
        table("kept", {}, { spec: { deletionPolicy: "Orphan" } }),
        locked,
      );
      await Promise.all(["running", "stopped", "kept", "locked"].map((name) => bed.settled(name)));
      const running = recordOf(bed, "running");
      const older = await running.read();
      await bed.apply(table("running", { tags: { newer: "yes" } }));
      await bed.settled("running");
      const { data } = await running.read();
      for (const [at, mishap] of [() => running.restore(older), running.remove].entries()) {
        await mishap();
        await first.logs("record-rewritten", at + 1);
        expect((await running.read()).data).toEqual(data);
      }
      await bed.remove("running");
      await bed.gone("running");

      await first.stop();
      await bed.patch("locked", { spec: { forProvider: { hashKey: "typo" } } });
      for (const name of ["stopped", "kept", "locked"])
        await Promise.all([recordOf(bed, name).remove(), bed.remove(name)]);
      bed.start(LONG_LEASE);
      await Promise.all([bed.gone("stopped"), bed.gone("kept"), bed.says("locked", "Its record is missing")]);
      expect(bed.tableNames()).toEqual(["kept", "locked"]);
      await bed.patch("locked", { metadata: { annotations: { "evenkeel.dev/identity": null } } });
      await bed.gone("locked");
      await eventually(async () =>
        expect((await announcements(bed)).sort()).toEqual([
          expect.stringMatching(/^locked: its record is missing/),
          expect.stringMatching(/^table kept: it stays in AWS/),
        ]),
      );
    });

    it.skipIf(!tofu)(
      "a Workspace whose record is an older copy is blocked, and names what may be untracked",
      async (test) => {
        const bed = await bedOf(test);
        const trace = join(bed.folder, "trace");
        bed.environment.TRACE = trace;
        const applied = async (...names: string[]) => {
          await bed.apply(
            object("tf", "Workspace", "app", {
              source: "Inline",
              module: names.map((name) => traced(name)).join("\n"),
            }),
          );
          await bed.settled("app", WORKSPACES);
          return record.read();
        };
        const [record, flags] = [
          recordOf(bed, "app", "tf.Workspace"),
          [...LONG_LEASE, "--workspaces", "--tofu-binary", TOFU],
        ];
        const first = bed.start(flags);
        const [older, latest] = [await applied("a"), await applied("a", "b")];
        await first.stop();
        await record.restore(older);
        bed.start(flags);
        expect(await bed.says("app", "older copy", WORKSPACES)).toMatch(/untracked: terraform_data\.b\. Restore/);
        await record.restore(latest);
        await bed.settled("app", WORKSPACES);
        expect(linesOf(trace)).toEqual(["+a", "+b"]);
      },
    );
  });
}
