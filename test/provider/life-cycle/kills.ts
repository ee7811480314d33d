// Kills the run at each write of a create, an update and a delete, both before and after AWS acts on it.

import { expect } from "vitest";
import { canonicalJson, type Json } from "../../../src/model/json.ts";
import type { RunOptions } from "../support/rig.ts";
import { expectQuiet } from "./cycle.ts";
import { DELETE, type Subject } from "./subject.ts";

interface Stage {
  readonly name: "create" | "update" | "delete";
  readonly manifests: readonly unknown[];
  readonly options?: RunOptions;
}

function stagesOf(subject: Subject): Stage[] {
  const change = subject.sample.change?.(subject.rig);
  return [
    { name: "create", manifests: subject.manifests() },
    ...(change ? [{ name: "update", manifests: subject.manifests(change) } as const] : []),
    { name: "delete", manifests: subject.needs, options: DELETE },
  ];
}

/** What moto holds, in a form that is the same for every run of the sample. */
const contentsOf = async (subject: Subject) =>
  canonicalJson((await subject.read()) as Json).replaceAll(subject.rig.name, "NAME");

/** `fresh` gives the sample under a new name. */
export async function killAtEveryWrite(fresh: () => Subject): Promise<void> {
  const prepared = async () => {
    const made = fresh();
    if (made.needs.length > 0) await made.rig.settle(made.needs);
    return made;
  };
  let subject = await prepared();
  const undisturbed = new Map<string, { writes: string[]; contents: string }>();
  for (const { name, manifests, options } of stagesOf(subject)) {
    const { writes } = await subject.rig.settle(manifests, options);
    expect(writes, `the writes of the ${name}`).not.toEqual([]);
    undisturbed.set(name, { writes, contents: await contentsOf(subject) });
  }

  const most = Math.max(...[...undisturbed.values()].map(({ writes }) => writes.length));
  for (let fatal = 0; fatal < most; fatal++) {
    for (const when of ["before", "after"] as const) {
      for (const [index, [name, { writes, contents }]] of [...undisturbed].entries()) {
        const { manifests, options } = stagesOf(subject)[index] as Stage;
        const place = `after a kill in the ${name}, ${when} ${writes[fatal]}`;
        let count = 0;
        const killAt: RunOptions["killAt"] = ({ isWrite }) => isWrite && count++ === fatal && when;
        const { killed } = await subject.rig.apply(manifests, { ...options, killAt });
        expect(killed, `killed ${place}`).toBe(fatal < writes.length);

        let next = await subject.rig.apply(manifests, options);
        if (/tainted.*cannot be finished.*destroy/.test(next.problems)) {
          expect(await subject.read(), place).toHaveLength(1);
          await subject.rig.settle(subject.needs, DELETE);
          next = await subject.rig.apply(manifests, options);
        }
        // moto ignores the tags in CreateBucket, so the bucket rightly looks like someone else's.
        if (subject.sample.kind === "s3.Bucket" && name === "create" && /already exists.*--adopt/.test(next.problems)) {
          expect(next.writes, place).toEqual([]);
          next = await subject.rig.apply(manifests, { adopt: subject.address });
        }
        if (!next.settled && name === "create") {
          expect(next.problems, place).toMatch(/may exist.*forget/);
          expect(next.writes, place).toEqual([]);
          expect((await subject.read()).length, place).toBeLessThan(2);
          subject = await prepared();
          await subject.rig.settle(subject.manifests());
          continue;
        }
        expect(next, place).toMatchObject({ settled: true, problems: "" });
        expect(await contentsOf(subject), place).toBe(contents);
        if (killed && name !== "delete") await expectQuiet(subject, manifests, place);
      }
    }
  }
}
