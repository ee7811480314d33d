import { type PrivateState, privateStateOf } from "../../src/kinds/cloudcontrol/private-state.ts";
import type { Rig } from "./rig.ts";

export const notesOf = (rig: Rig, name = "db") => rig.record(name)?.status.notes ?? [];

/** Turns each record into one from before the private state had these fields. */
export async function withoutMemoFields(rig: Rig, ...names: (keyof PrivateState)[]) {
  for (const { record, revision } of await rig.store.list()) {
    if (!record.external) continue;
    const privateState = {
      ...privateStateOf(record.external.privateState),
      ...Object.fromEntries(names.map((name) => [name, undefined])),
    };
    await rig.store.put({ ...record, external: { ...record.external, privateState } }, revision);
  }
}
