import { stateNameOf } from "../../stack/settings.ts";
import { EXIT, type Options } from "../options.ts";
import { shownState } from "../shown-state.ts";
import { conditionOf, objectOf } from "../stored.ts";
import { columns, printJson, printResult } from "../terminal.ts";

export async function status(options: Options): Promise<number> {
  const { stackId, records, where } = await shownState(options);
  const rows = records.map((record) => {
    const [synced, ready] = [conditionOf(record, "Synced"), conditionOf(record, "Ready")];
    const next = record.status.retry?.nextAttemptAt ? ` Next try at ${record.status.retry.nextAttemptAt}.` : "";
    const [note = "", ...others] = record.status.notes ?? [];
    const notes = others.length > 0 ? `${note} (and ${others.length} more: see "evenkeel describe")` : note;
    const message = synced && synced.status !== "True" ? (synced.message ?? synced.reason) + next : notes;
    return [
      record.address,
      synced?.status ?? "Unknown",
      ready?.status ?? "Unknown",
      record.external?.externalName ?? "",
      message,
    ];
  });
  if (options.json) printJson({ apiVersion: "v1", kind: "List", items: records.map(objectOf) });
  else if (records.length === 0)
    printResult([
      stackId !== undefined
        ? `There are no resources in ${where}.`
        : `There is no state at ${stateNameOf(options)}, and so no resources.`,
    ]);
  else printResult(columns([["ADDRESS", "SYNCED", "READY", "EXTERNAL-NAME", "MESSAGE"], ...rows]));
  return EXIT.done;
}
