import { imported } from "../../engine/readdress.ts";
import { isProviderBacked } from "../../kinds/catalogue/provider-facts.ts";
import { abridged } from "../../model/collections.ts";
import { systemRandom } from "../../model/random.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { groupOf } from "../../model/resource.ts";
import type { Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { restore } from "../../operator/store/transfer.ts";
import { stateNameOf } from "../../stack/settings.ts";
import { openState } from "../../stack/state/open.ts";
import { existingState, storedState } from "../../stack/state/stored.ts";
import { importInto, type StateExport } from "../../stores/transfer.ts";
import { withOperator } from "../cluster.ts";
import { readInput } from "../input.ts";
import { EXIT, type Options, type StateOptions } from "../options.ts";
import { warningOfFragileState } from "../session.ts";
import { printJson, printResult } from "../terminal.ts";
import { withRememberedFlags } from "../transfer/remembered-flags.ts";
import { type Declared, type Moved, withLockedState } from "../transfer/sides.ts";
import { forceIntoOperator, moveToOperator, undoMoveToOperator } from "../transfer/to-operator.ts";
import { moveToState, undoMoveToState, withOptionalNamespaces } from "../transfer/to-state.ts";

// The state commands that need a cluster.

export interface Imported {
  readonly into: string;
  /** How many records were to be imported, and how many of those this run wrote. */
  readonly records: number;
  readonly written: number;
  readonly advice: readonly string[];
}

/** Whether an export's source can be reached. Only `--force` goes on without it. */
async function reaches(
  { stackId }: StateExport,
  { force }: StateOptions,
  [source, remedy]: readonly [string, string],
  find: () => Promise<readonly [name: string, stackId: string | undefined]>,
): Promise<boolean> {
  const cause = await find().then(
    ([name, found]) => (found === stackId ? undefined : `Stack ${stackId} is not in ${name}.`),
    (error: unknown) => (error instanceof UserError ? error.message : Promise.reject(error)),
  );
  if (cause === undefined || force) return cause === undefined;
  throw new UserError(
    `The import must stop ${source} from managing these resources, and cannot reach it. ${cause}\n` +
      `${remedy} If it is gone for good, pass --force.`,
  );
}

const namespacesOf = (records: readonly ResourceRecord[]): string[] => [
  ...new Set(records.flatMap(({ manifest }) => manifest.metadata.namespace ?? [])),
];

function adviceForOperator({ records, transfer }: Moved): string[] {
  const nameOf = (record: ResourceRecord): string =>
    `${isProviderBacked(record) ? `${record.manifest.kind}.` : ""}${groupOf(record.manifest.apiVersion)}`;
  const groups = new Set(records.map(nameOf));
  const foreign = [...groups].filter((group) => /\.(upbound|crossplane)\.io$/.test(group));
  const flag = namespacesOf(records).includes(transfer.namespace) ? ` --namespace ${transfer.namespace}` : "";
  const other =
    'In another namespace they would find no records. For that, run "evenkeel state undo-move", and import again with --namespace.';
  return [
    `Now apply the objects, with kubectl apply${flag}.`,
    ...(flag ? [other] : []),
    ...foreign.map(
      (group) => `The operator must run with --serve ${group}. In another group, an object has another address.`,
    ),
    ...(records.some(isProviderBacked) ? ["Its image must hold the AWS provider."] : []),
  ];
}

/** `state import --cluster` of a state's export. */
export async function importFromState(exported: StateExport, given: StateOptions): Promise<Imported> {
  const options = withRememberedFlags(given, exported.flags);
  const hasState = await reaches(exported, options, ["the exported state", "Pass its --state."], async () => [
    `the state ${stateNameOf(options)}`,
    (await storedState(options)).stackId,
  ]);
  return withOperator(options, async (operator) => {
    const moved = await (hasState
      ? withLockedState(options, operator, (sides) => moveToOperator(sides, exported, options.namespace))
      : forceIntoOperator(operator, exported, options.namespace));
    const sealed = hasState ? [`The state ${stateNameOf(options)} is sealed, and can no longer change them.`] : [];
    const advice = [...sealed, ...adviceForOperator(moved)];
    return { into: operator.name, records: moved.records.length, written: moved.written, advice };
  });
}

async function declaredIn(options: StateOptions): Promise<readonly Declared[] | undefined> {
  if (!options.file) return undefined;
  const { resources } = await readInput(options, "accept");
  if (resources.length > 0) return resources;
  throw new UserError(`No resource that evenkeel serves was found in ${options.file.join(", ")}.`);
}

function adviceForState(records: readonly ResourceRecord[], { file }: StateOptions): string[] {
  const namespaces = namespacesOf(records);
  const exact = records.filter((one) => one.manifest.metadata.namespace && !one.replacedBy && !one.mayOmitNamespace);
  const notes = [
    namespaces.length > 1 && `They are from the namespaces ${abridged(namespaces)}.`,
    exact.length > 0 && `The manifests of ${abridged(exact.map(({ address }) => address))} must name their namespaces.`,
  ];
  return [...(file ? [] : notes.filter((note) => note !== false)), 'Now run "evenkeel apply".'];
}

/** The state becomes the operator's stack, so the owner tags stay as they are. */
async function forceIntoState({ stackId, records: all }: StateExport, options: StateOptions): Promise<Imported> {
  if (options.file) throw new UserError("Without the operator, all its records are imported. Leave out -f.");
  const origin = { id: stackId, at: 0, from: `a backup of stack ${stackId}` };
  const managed = all.flatMap((record) => (record.fence ? [] : imported(record, stackId, origin)));
  const records = withOptionalNamespaces(managed, options.namespace, options.namespace);
  const into = stateNameOf(options);
  const store = await openState(warningOfFragileState(options), stackId);
  const written = await importInto(store, { stackId, records }, into).finally(() => store.close());
  return { into, records: records.length, written, advice: adviceForState(records, options) };
}

/** `state import` of an operator's export. */
export async function importFromOperator(exported: StateExport, given: StateOptions): Promise<Imported> {
  if (given.sandbox) throw new UserError("An operator's resources cannot move to --sandbox. Leave it out.");
  const options = withRememberedFlags(given, exported.flags);
  const declared = await declaredIn(options);
  const remedy = "Pass its --kubeconfig, --context and --operator-namespace.";
  const hasOperator = await reaches(exported, options, [String(exported.operator), remedy], () =>
    withOperator(options, async ({ name, editor }) => [name, editor.stackId] as const),
  );
  if (!hasOperator) return forceIntoState(exported, options);
  const { records, written } = await withOperator(options, (operator) =>
    withLockedState(options, operator, (sides) => moveToState(sides, exported, { ...options, declared })),
  );
  const stopped = "The operator no longer manages them, and deleting their objects changes nothing in AWS.";
  const advice = [stopped, ...(written > 0 ? adviceForState(records, options) : [])];
  return { into: stateNameOf(options), records: records.length, written, advice };
}

/** `state import --cluster` of an operator's export. */
export function restoreOperator({ stackId, records, operator }: StateExport, options: StateOptions): Promise<Imported> {
  return withOperator(options, async ({ name: into, editor }) => {
    const isOwn = stackId === editor.stackId;
    if (!isOwn && !options.force)
      throw new UserError(
        `This is a backup of resources that ${operator} manages, and two operators would fight over them. ` +
          "If that one is gone for good, pass --force.",
      );
    const origin = { id: systemRandom.id(), at: editor.secrets.clock.now(), from: `a backup of stack ${stackId}` };
    const taken = records.map((record) => (isOwn || record.fence ? record : imported(record, stackId, origin)));
    return { into, records: records.length, written: await restore(editor, taken), advice: [] };
  });
}

export async function undoMove(options: Options): Promise<number> {
  await existingState(options);
  const { from, to } = await withOperator(options, (operator) =>
    withLockedState(options, operator, async (sides): Promise<Transfer> => {
      const { left, awaited } = sides.state.seal ?? {};
      if (awaited) return undoMoveToState(sides, awaited).then(() => awaited);
      if (left) return undoMoveToOperator(sides, left).then(() => left);
      throw new UserError(`The state ${stateNameOf(options)} is not sealed, so there is no move to undo.`);
    }),
  );
  if (options.json) printJson({ from, to });
  else printResult([`Undid the move to ${to}. The resources are managed by ${from} again.`]);
  return EXIT.done;
}
