import { systemClock } from "../model/clock.ts";
import { UserError } from "../model/user-error.ts";
import { KubeClient } from "../operator/kube/client.ts";
import { ClusterStore } from "../operator/store/cluster-store.ts";
import { readStackId } from "../operator/store/notes.ts";
import { SecretClient } from "../operator/store/secret-client.ts";
import type { StateReader } from "../stores/opening.ts";
import type { Options } from "./options.ts";

const USUAL_HOME = "evenkeel-system";

export function homeOf({ operatorNamespace = USUAL_HOME }: Options): string {
  return operatorNamespace;
}

/** The records of the operator, and the namespace that kubectl would put an object in. */
export function operatorStateOf(options: Options): Options["operator"] {
  const read = async (): Promise<StateReader> => {
    const kube = new KubeClient(options, systemClock);
    const secrets = new SecretClient(kube, homeOf(options));
    const stackId = await readStackId(secrets);
    if (stackId === undefined)
      throw new UserError(
        `No operator has run in the namespace ${secrets.namespace}. Check --operator-namespace and --context.`,
      );
    const store = new ClusterStore(secrets, stackId);
    return { stackId, exists: true, list: () => store.list(), close: async () => kube.close() };
  };
  return { namespace: new KubeClient(options, systemClock).namespace ?? "default", read };
}
