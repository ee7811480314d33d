import { systemClock } from "../model/clock.ts";
import { UserError } from "../model/user-error.ts";
import { KubeClient } from "../operator/kube/client.ts";
import { objectFinder } from "../operator/objects/find-object.ts";
import type { FindObject } from "../operator/store/fencing.ts";
import { readStackId } from "../operator/store/notes.ts";
import { RecordEditor } from "../operator/store/record-editor.ts";
import { SecretClient } from "../operator/store/secret-client.ts";
import type { StateReader } from "../stores/opening.ts";
import { readComposedObjects } from "./cluster-objects.ts";
import type { Options, StateOptions } from "./options.ts";
import { printLog } from "./terminal.ts";

const USUAL_HOME = "evenkeel-system";

class NoOperator extends UserError {}

const NO_RECORDS: StateReader = {
  stackId: undefined,
  exists: false,
  list: async () => [],
  close: async () => undefined,
};

export function homeOf({ operatorNamespace = USUAL_HOME }: Options): string {
  return operatorNamespace;
}

/** What a command needs in order to work with an operator's records. */
export interface OperatorAccess {
  /** For messages. */
  readonly name: string;
  readonly editor: RecordEditor;
  readonly findObject: FindObject;
  /** Where kubectl would put an object that names no namespace. */
  readonly defaultNamespace: string;
}

export async function withOperator<Result>(
  options: Options,
  work: (operator: OperatorAccess) => Promise<Result>,
): Promise<Result> {
  const kube = new KubeClient(options, systemClock);
  try {
    const secrets = new SecretClient(kube, homeOf(options));
    const stackId = await readStackId(secrets);
    if (stackId === undefined)
      throw new NoOperator(
        `No operator has run in the namespace ${secrets.namespace}. Check --operator-namespace and --context.`,
      );
    const editor = new RecordEditor(secrets, stackId);
    editor.onWait = (address) => printLog([`Waiting for AWS to answer the operator's write to ${address}.`]);
    const name = `the operator in ${secrets.namespace} at ${kube.origin}`;
    return await work({ name, editor, findObject: objectFinder(kube), defaultNamespace: kube.namespace ?? "default" });
  } finally {
    kube.close();
  }
}

/** The records of the operator, and the namespace that kubectl would put an object in. */
export function operatorStateOf(options: StateOptions): Options["operator"] {
  const read = (): Promise<StateReader> =>
    withOperator(options, async ({ editor }) => {
      // A plan writes to no store, so it needs no revisions.
      const stored = (await editor.list()).map((record) => ({ record, revision: "" }));
      return { stackId: editor.stackId, exists: true, list: async () => stored, close: async () => undefined };
    }).catch((error: unknown) => {
      // The cluster may have only Crossplane.
      if (error instanceof NoOperator && options.compose) return NO_RECORDS;
      throw error;
    });
  const namespace = options.namespace ?? new KubeClient(options, systemClock).namespace ?? "default";
  return { namespace, read, readComposed: (claims) => readComposedObjects(options, claims) };
}
