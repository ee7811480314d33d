import { imported } from "../../engine/readdress.ts";
import { systemRandom } from "../../model/random.ts";
import { groupOf } from "../../model/resource.ts";
import type { Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { receive, restore } from "../../operator/store/transfer.ts";
import { stateNameOf } from "../../stack/settings.ts";
import { existingState } from "../../stack/stored.ts";
import type { StateExport } from "../../stores/transfer.ts";
import { withOperator } from "../cluster.ts";
import { readInput } from "../input.ts";
import { EXIT, type Options, type StateOptions } from "../options.ts";
import { printJson, printResult } from "../terminal.ts";
import { withSides } from "../transfer/sides.ts";
import { exportToOperator, undoExportToOperator } from "../transfer/to-operator.ts";
import { exportToState, undoExportToState } from "../transfer/to-state.ts";

// The state commands that need a cluster.

/** `state export --move`. The side that is exported stops managing its resources, and the other waits for them. */
export async function exportForMove(options: StateOptions): Promise<StateExport> {
  if (!options.cluster) {
    await existingState(options);
    return withSides(options, (sides) => exportToOperator(sides, options.namespace));
  }
  if (!options.file)
    throw new UserError(
      "Pass -f, with the manifests that you will apply. They say which of the operator's resources move.",
    );
  const { resources } = await readInput(options, "accept");
  if (resources.length === 0)
    throw new UserError(`No resource that evenkeel serves was found in ${options.file.join(", ")}.`);
  return withSides(options, (sides) => exportToState(sides, resources, options.namespace));
}

export async function undoMove(options: Options): Promise<number> {
  await existingState(options);
  const undone = await withSides(options, async (sides): Promise<Transfer> => {
    const { left, awaited } = sides.state.seal ?? {};
    if (awaited) return undoExportToState(sides, awaited).then(() => awaited);
    if (left) return undoExportToOperator(sides, left).then(() => left);
    throw new UserError(`The state ${stateNameOf(options)} is not sealed, so there is no move to undo.`);
  });
  const { from, to } = undone;
  if (options.json) printJson({ from, to });
  else printResult([`Undid the move to ${to}. The resources are managed by ${from} again.`]);
  return EXIT.done;
}

function adviceOf({ records, transfer }: StateExport): string[] {
  if (!transfer) return [];
  const groups = new Set(records.map(({ manifest }) => groupOf(manifest.apiVersion)));
  const foreign = [...groups].filter((group) => /\.(upbound|crossplane)\.io$/.test(group));
  return [
    `Now apply the objects${transfer.namespace ? `, with kubectl apply --namespace ${transfer.namespace}` : ""}.`,
    ...foreign.map(
      (group) => `The operator must run with --serve ${group}. In another group, an object has another address.`,
    ),
  ];
}

export interface Imported {
  readonly into: string;
  readonly written: number;
  readonly advice: readonly string[];
}

/** `state import --cluster`: the end of a move, or the restore of an operator's backup. */
export function importIntoOperator(exported: StateExport, options: StateOptions): Promise<Imported> {
  const { stackId, records, transfer, managedBy } = exported;
  if (!transfer && !managedBy)
    throw new UserError(
      "This export is a backup, and its state would go on managing the same resources. " +
        'To move them to the operator, run "evenkeel state export --move" on that state, and import the result.',
    );
  return withOperator(options, async ({ name: into, editor }) => {
    if (transfer) return { into, written: await receive(editor, transfer, records), advice: adviceOf(exported) };
    if (stackId === editor.stackId) return { into, written: await restore(editor, records), advice: [] };
    if (!options.force)
      throw new UserError(
        `This is a backup of resources that ${managedBy} manages, and two operators would fight over them. ` +
          "If that one is gone for good, pass --force.",
      );
    const origin = { id: systemRandom.id(), at: editor.secrets.clock.now(), from: `a backup of stack ${stackId}` };
    const taken = records.map((record) => (record.fence ? record : imported(record, stackId, origin)));
    return { into, written: await restore(editor, taken), advice: [] };
  });
}
